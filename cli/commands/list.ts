import type { Command } from 'commander';
import { Argument } from 'commander';
import type { GrantView, UserView } from '../../shared/api/schemas/access.ts';
import type { EngineView } from '../../shared/api/schemas/buses.ts';
import type {
  AliasView,
  DestinationView,
  SubscriptionView,
} from '../../shared/api/schemas/destinations.ts';
import type { LinkView } from '../../shared/api/schemas/links.ts';
import { DEFAULT_TOPIC_SPACE } from '../../shared/api/values/names.ts';
import { quoted } from '../../shared/errors.ts';
import { withBroker } from '../context.ts';
import { table } from '../output.ts';

const bySettings = {
  head: ['NAME', 'SETTINGS'],
  row: ({ name, pattern, ...settings }: { name?: string; pattern?: string }) => [
    name ?? pattern,
    settings,
  ],
};

const listings = {
  destinations: {
    head: ['NAME', 'TYPE', 'ORDER', 'SEND', 'RECEIVE', 'DESCRIPTION'],
    row: (view: DestinationView | AliasView) =>
      !('sources' in view)
        ? [
            view.name,
            `${view.type} of ${[view.targetBus, view.target ?? view.name].filter(Boolean).join(':')}`,
            '',
            view.sendAllowed === false ? 'closed' : '',
            view.receiveAllowed === false ? 'closed' : '',
            view.description,
          ]
        : [
            view.name,
            view.type,
            view.maintainStrictMessageOrder ? `strict, by ${view.orderScope}` : 'priority',
            view.sendAllowed ? 'open' : 'closed',
            view.receiveAllowed ? 'open' : 'closed',
            view.description,
          ],
  },
  subscriptions: {
    head: ['NAME', 'TOPIC', 'SELECTOR', 'DURABLE', 'SHARED', 'DELIVERS TO'],
    row: (view: SubscriptionView) => [
      view.name,
      view.topic ?? '(all)',
      view.selector,
      view.durable,
      view.shared,
      view.deliverTo,
    ],
  },
  buses: {
    head: ['NAME', 'DESCRIPTION'],
    row: ({ name, description }: DestinationView) => [name, description],
  },
  engines: {
    head: ['NAME', 'STATE', 'DESCRIPTION'],
    row: ({ name, state, description }: EngineView) => [name, state, description],
  },
  links: {
    head: ['NAME', 'TO', 'STATE', 'REASON'],
    row: ({ name, address, remoteBus, state, reason }: LinkView) => [
      name,
      [address, remoteBus].filter(Boolean).join(' '),
      state,
      reason,
    ],
  },
  users: {
    head: ['NAME', 'GROUPS', 'DESCRIPTION'],
    row: ({ name, groups, description }: UserView) => [name, groups.join(', '), description],
  },
  grants: {
    head: ['ID', 'TO', 'ROLE', 'DESTINATION', 'WITHIN'],
    row: ({ id, user, group, role, destination, profile, subscription, topic }: GrantView) => [
      id,
      user === undefined ? `group ${group}` : `user ${user}`,
      role,
      profile ? `profile ${destination}` : (destination ?? '(the bus)'),
      topic === undefined
        ? subscription && `subscription ${subscription}`
        : `topic ${topic || '(the root)'}`,
    ],
  },
  mediations: bySettings,
  policies: bySettings,
  transports: bySettings,
  channels: bySettings,
  bridges: bySettings,
};

/** The listings that are of one type of destination. */
const TYPES: Record<string, string | undefined> = {
  queues: 'queue',
  'topic-spaces': 'topicSpace',
  aliases: 'alias',
  foreign: 'foreign',
};

export function addList(program: Command): void {
  const what = new Argument('[what]')
    .choices([...Object.keys(listings), ...Object.keys(TYPES)])
    .default('destinations');
  withBroker(
    program
      .command('list')
      .description('list destinations, or another kind of thing')
      .addArgument(what)
      .argument('[topic-space]', `whose subscriptions to list (default: ${DEFAULT_TOPIC_SPACE})`),
    async ({ busway, print }, asked: string, space: string | undefined) => {
      if (space !== undefined && asked !== 'subscriptions')
        throw new Error(`Leave out ${quoted(space)}. Only "list subscriptions" takes a name.`);
      const type = TYPES[asked];
      const kind = type ? 'destinations' : (asked as keyof typeof listings);
      const views: object[] = [];
      const all =
        kind === 'subscriptions' ? busway.topicSpace(space).subscriptions() : busway[kind]();
      for await (const view of all)
        if (!type || (view as DestinationView).type === type) views.push(view);
      const { head, row } = listings[kind];
      await print({ [kind]: views }, () =>
        table(
          views.map((view) => row(view as never)),
          head,
        ),
      );
    },
  );
}
