import type { Command } from 'commander';
import type { Grant, KeyView } from '../../shared/api/schemas/access.ts';
import { type Role, roles } from '../../shared/api/values/role-names.ts';
import { withBroker } from '../context.ts';
import { shown, table } from '../output.ts';
import { describe } from './settings.ts';
import { readList, readSettings } from './targets.ts';

function addKeyCommands(program: Command): void {
  const key = program
    .command('key')
    .description("create, list, expire and revoke a user's API keys");
  const about = (verb: string, description: string) =>
    key.command(verb).description(description).argument('<user>');
  const keyTable = (keys: KeyView[]) =>
    table(
      keys.map(({ id, createdAt, expiresAt = 'never', description }) => [
        id,
        createdAt,
        expiresAt,
        description,
      ]),
      ['ID', 'CREATED', 'EXPIRES', 'DESCRIPTION'],
    );
  withBroker(
    about('create', 'make a key, and print it once')
      .option('--expires-at <time>', 'ISO 8601')
      .option('--description <text>'),
    async ({ busway, print }, user: string, { expiresAt, description }: Partial<KeyView>) => {
      const created = await busway.user(user).createKey({ expiresAt, description });
      await print(created, () => `${created.key}\n`);
    },
  );
  withBroker(about('list', 'list keys by id'), async ({ busway, print }, user: string) => {
    const keys: KeyView[] = [];
    for await (const one of busway.user(user).keys()) keys.push(one);
    await print({ keys }, () => keyTable(keys));
  });
  withBroker(
    about('expire', 'set when a key stops working')
      .argument('<id>')
      .argument('<time>', 'ISO 8601, or never'),
    async ({ busway, print }, user: string, id: string, time: string) => {
      const view = await busway
        .user(user)
        .modifyKey(id, { expiresAt: time === 'never' ? null : time });
      await print(view, () => keyTable([view]));
    },
  );
  withBroker(
    about('revoke', 'end a key now').argument('<id>'),
    async ({ busway, print }, user: string, id: string) => {
      await print(await busway.user(user).revokeKey(id), () => `Revoked ${shown(id)}.\n`);
    },
  );
}

/** Commands for keys, grants and the deployment's own settings. */
export function addAccessCommands(program: Command): void {
  addKeyCommands(program);
  const grant = program
    .command('grant')
    .description('give roles to a user or a group, and print the id of each grant')
    .argument('<roles>', `${roles.join(', ')}; commas between several`)
    .argument('[destination]', 'a name or a pattern (default: the bus)')
    .option('--user <name>')
    .option('--group <name>')
    .option('--profile', 'an MQ profile, which overrides wider grants; its role may be none')
    .option('--subscription <name>', 'on this subscription of that topic space')
    .option('--topic <topic>', 'on this topic of that topic space, and all below it');
  withBroker(
    grant,
    async ({ busway, print }, given: string, destination: string | undefined, options: Grant) => {
      const { user, group, profile, subscription, topic } = options;
      for (const role of readList('roles', given) as Role[]) {
        const view = await busway.grant({
          user,
          group,
          role,
          destination,
          profile,
          subscription,
          topic,
        });
        await print(view, () => `${view.id}\n`);
      }
    },
  );
  withBroker(
    program
      .command('revoke')
      .description('take a grant back')
      .argument('<id>', 'from "list grants"'),
    async ({ busway, print }, id: string) =>
      print(await busway.revokeGrant(id), () => `Revoked ${shown(id)}.\n`),
  );
  withBroker(
    program.command('whoami').description('say who the broker takes you for'),
    async ({ busway, print }) => {
      const caller = await busway.caller();
      await print(caller, () =>
        table([
          ['user', caller.user],
          ['groups', caller.groups.join(', ')],
        ]),
      );
    },
  );
  withBroker(
    program
      .command('deployment')
      .description("show the deployment's settings, or change some")
      .argument('[setting=value...]'),
    async ({ busway, print }, pairs: string[]) => {
      const deployment = busway.deployment();
      const view = await (pairs.length > 0
        ? deployment.modify(readSettings(pairs))
        : deployment.show());
      await print(view, () => describe(view));
    },
  );
}
