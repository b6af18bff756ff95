import type { DestinationSettings } from '../schemas/destination-settings.ts';
import { exportsOf } from '../schemas/destination-settings.ts';
import type { Handler } from '../schemas/mediations.ts';
import { type Named, qualified } from '../values/routing-paths.ts';
import type { Item, Kind } from './items.ts';
import { idOf } from './items.ts';

/** What an item's settings name. */
export interface Reference {
  id: string;
  /** Messages are sent there. */
  receives?: boolean;
  /** The broker refuses the setting while that is missing. */
  isRequired: boolean;
}

type Naming = DestinationSettings & {
  type?: string;
  source?: string;
  mqTopicSpace?: string;
  handlers?: Handler[];
};

export const destinationId = (bus: string | undefined, name: string) =>
  idOf({ kind: 'destination', bus, name });

export const isAlias = ({ kind, settings: { type } }: Item) =>
  kind === 'destination' && (type === 'alias' || type === 'foreign');

/** The topic space of a subscription, or the source of a bridge: whose messages it gets copies of. */
export function sourceIdOf({ kind, bus, topicSpace, settings }: Item): string | undefined {
  const source = kind === 'bridge' ? (settings.source as string) : topicSpace;
  return source && destinationId(bus, source);
}

/** `items` has the links, by id. An item's own bus and source, and all that a grant names, are left out. */
export function referencesOf(item: Item, items: Map<string, Item>): Reference[] {
  const { kind, bus = '', name } = item;
  const settings = item.settings as Naming;
  const { handlers = [], replyDestination, replyDestinationBus, topicPolicies = [] } = settings;

  const parts = (kind: Kind, names: (string | undefined)[]) =>
    names.flatMap((name) => (name ? { id: idOf({ kind, bus, name }), isRequired: true } : []));

  function receiversAt(named: Named): string[] {
    const { bus: home, destination } = qualified(named, bus);
    if (home === bus) return [destinationId(bus, destination)];
    const link = idOf({ kind: 'link', bus, name: home });
    const { address, remoteBus = home } = items.get(link)?.settings ?? {};
    return address ? [link] : [link, destinationId(String(remoteBus), destination)];
  }
  const receivers = (isRequired: boolean, names: (Named | undefined | false)[]) =>
    names
      .flatMap((named) => (named ? receiversAt(named) : []))
      .map((id) => ({ id, isRequired, receives: true }));

  const { target = name, targetBus = bus, remoteBus = name } = settings;
  return [
    ...(kind === 'link' && !settings.address
      ? [{ id: idOf({ kind: 'bus', bus: remoteBus, name: remoteBus }), isRequired: true }]
      : []),
    ...parts('engine', [...(settings.engines ?? []), ...(settings.mediationEngines ?? [])]),
    ...parts('mediation', [settings.mediation]),
    ...parts('channel', [settings.channel, ...topicPolicies.map(({ channel }) => channel)]),
    ...parts('transport', [
      settings.push?.transport,
      ...(settings.import ?? []),
      ...exportsOf(settings),
      ...handlers.map((handler) => (handler.type === 'transport' ? handler.transport : undefined)),
    ]),
    ...receivers(true, [
      settings.exceptionDestination,
      settings.deliverTo,
      (isAlias(item) || kind === 'bridge') && { bus: targetBus, destination: target },
    ]),
    ...receivers(false, [
      settings.mqTopicSpace,
      replyDestination && { bus: replyDestinationBus || bus, destination: replyDestination },
      ...(settings.defaultForwardRoutingPath ?? []),
      ...handlers.flatMap((handler) => (handler.type === 'reroute' ? handler.to : [])),
    ]),
  ];
}
