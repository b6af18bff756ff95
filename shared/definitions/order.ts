import { grouped } from '../collections.ts';
import type { Named } from '../routing/paths.ts';
import { qualified } from '../routing/paths.ts';
import type { Item, Kind, Settings } from './items.ts';
import { idOf } from './items.ts';
import type { Step } from './plan.ts';

/** The kinds in one stage do not need each other, but for links and destinations. */
const stages: Kind[][] = [
  ['deployment', 'user'],
  ['bus'],
  ['engine', 'transport', 'channel'],
  ['mediation'],
  ['link', 'destination'],
  ['policy', 'subscription', 'bridge'],
  ['grant'],
];

/** A caller may be giving up its own rights, so grants and users go late. A bus takes its grants with it. */
const deletionStages: Kind[][] = [
  ['policy', 'subscription', 'bridge'],
  ['link', 'destination'],
  ['mediation'],
  ['engine', 'transport', 'channel'],
  ['grant'],
  ['bus'],
  ['user'],
];

/** The ids of what must be there before a link or a destination is. */
function needsOf({ bus = '', name, settings }: Item, links: Map<string, Settings>): string[] {
  const { exceptionDestination, type, target = name, targetBus = bus } = settings;
  const named = [
    exceptionDestination,
    (type === 'alias' || type === 'foreign') && { bus: targetBus, destination: target },
  ];
  return (named.filter(Boolean) as Named[]).flatMap((one) => {
    const { bus: home, destination } = qualified(one, bus);
    if (home === bus) return idOf({ kind: 'destination', bus, name: destination });
    const link = idOf({ kind: 'link', bus, name: home });
    const { address, remoteBus = home } = links.get(link) ?? {};
    return address
      ? link
      : [link, idOf({ kind: 'destination', bus: String(remoteBus), name: destination })];
  });
}

/** The same, without its exception destination, which comes later. */
function provisional(step: Step): Step {
  const { exceptionDestination, ...settings } = step.item.settings;
  // A spread leaves the secret behind, since that is not enumerable.
  return { ...step, item: { ...step.item, secret: step.item.secret, settings }, differences: [] };
}

/** Waves of links and destinations, each of which needs only earlier ones. */
function* byNeed(steps: Step[], links: Map<string, Settings>): Generator<Step[]> {
  const missing = new Set(steps.map(({ item }) => idOf(item)));
  let waiting = steps.map((step) => ({ step, needs: needsOf(step.item, links) }));
  while (waiting.length > 0) {
    const groups = grouped(waiting, ({ needs }) => needs.some((id) => missing.has(id)));
    const ready = groups.get(false)?.map(({ step }) => step) ?? [];
    waiting = groups.get(true) ?? [];
    for (const { item } of ready) missing.delete(idOf(item));
    if (ready.length > 0) {
      yield ready;
      continue;
    }
    // Queues may be each other's exception destinations. Any other loop is the broker's to refuse.
    const stuck = waiting.map(({ step }) => step);
    const looped = stuck.filter(
      ({ item }) => item.settings.exceptionDestination && missing.delete(idOf(item)),
    );
    if (looped.length === 0) return yield stuck;
    yield looped.filter(({ action }) => action === 'create').map(provisional);
  }
}

/** The steps of a plan in waves. Those of one wave can be taken at once. */
export function inWaves(steps: Step[], stored: Item[]): { saves: Step[][]; deletions: Step[][] } {
  const items = [...stored, ...steps.map(({ item }) => item)];
  const links = new Map(
    items.filter(({ kind }) => kind === 'link').map((link) => [idOf(link), link.settings]),
  );
  // A topic space can be replaced only once its subscriptions have gone.
  const replaced = new Set(
    steps.flatMap(({ action, item }) => (action === 'replace' ? idOf(item) : [])),
  );
  const isInTheWay = ({ action, item: { bus, topicSpace } }: Step) =>
    action === 'delete' &&
    topicSpace !== undefined &&
    replaced.has(idOf({ kind: 'destination', bus, name: topicSpace }));
  const stage = (kinds: Kind[], isDeletion: boolean) =>
    steps.filter(
      (step) =>
        kinds.includes(step.item.kind) &&
        (step.action === 'delete') === isDeletion &&
        !isInTheWay(step),
    );
  const saves = stages.flatMap((kinds) =>
    kinds.includes('link')
      ? [steps.filter(isInTheWay), ...byNeed(stage(kinds, false), links)]
      : [stage(kinds, false)],
  );
  return { saves, deletions: deletionStages.map((kinds) => stage(kinds, true)) };
}
