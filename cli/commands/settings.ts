import { type Command, Option } from 'commander';
import type { Busway, DestinationView } from '../../client/index.ts';
import { destinationTypes } from '../../shared/api/settings/destination-types.ts';
import { quoted } from '../../shared/errors.ts';
import { withBroker } from '../context.ts';
import { table } from '../output.ts';
import { KINDS, readSettings, readTarget } from './targets.ts';

export function describe(view: object): string {
  const { sources = {}, overrides = [], ...settings } = view as Partial<DestinationView>;
  const rows = Object.entries(settings).map(([name, value]) => {
    const source = sources[name];
    return [name, value === '' ? '""' : value, source ? `from ${source}` : ''];
  });
  const notes = overrides.map(
    ({ setting, effect }) => `Strict order overrides ${setting}. ${effect}\n`,
  );
  return table(rows) + notes.join('');
}

const nounOf = (type: string) => destinationTypes[type]?.noun.toLowerCase() ?? `a ${type}`;

/** The broker deletes whatever has the name, so a queue could go, with its messages, in place of an alias. */
async function checkType({ resource, type }: ReturnType<typeof readTarget>): Promise<void> {
  if (type === undefined) return;
  const view = (await resource.show()) as DestinationView;
  if (view.type !== type)
    throw new Error(`${quoted(view.name)} is ${nounOf(view.type)}, not ${nounOf(type)}.`);
}

export function addSettingsCommands(program: Command): void {
  const command = (name: string, description: string, usage = '') =>
    program
      .command(name)
      .description(description)
      .argument('<words...>')
      .usage(`[${KINDS.join('|')}] <name>${usage} [options]`);

  withBroker(
    command('create', 'create a queue, or another kind of thing', ' [setting=value...]'),
    async ({ busway, print }, words: string[]) => {
      const { resource, label, pairs } = readTarget(busway, words);
      const view: { secret?: string } = await resource.create(readSettings(pairs));
      await print(
        view,
        () =>
          `Created ${label}.\n${view.secret ? `Its secret, shown only now: ${view.secret}\n` : ''}`,
      );
    },
  );

  withBroker(
    command('modify', 'change settings; the value null clears one', ' <setting=value...>'),
    async ({ busway, print }, words: string[]) => {
      const { resource, label, pairs } = readTarget(busway, words);
      if (pairs.length === 0) throw new Error('Give at least one SETTING=VALUE.');
      await print(await resource.modify(readSettings(pairs)), () => `Modified ${label}.\n`);
    },
  );

  function readName(busway: Busway, words: string[]) {
    const target = readTarget(busway, words);
    if (target.pairs.length > 0)
      throw new Error('Give one name. Put it in quotes if it has spaces.');
    return target;
  }

  withBroker(
    command('show', 'show settings, and where each comes from'),
    async ({ busway, print }, words: string[]) => {
      const view = await readName(busway, words).resource.show();
      await print(view, () => describe(view));
    },
  );

  const disposal = new Option(
    '--messages <what>',
    'what to do with any; move puts them on the exception destination',
  );
  withBroker(
    command('delete', 'delete a queue, or another kind of thing').addOption(
      disposal.choices(['discard', 'move']),
    ),
    async ({ busway, print }, words: string[], { messages }: { messages?: 'discard' | 'move' }) => {
      const target = readName(busway, words);
      await checkType(target);
      await print(await target.resource.delete({ messages }), () => `Deleted ${target.label}.\n`);
    },
  );
}
