import { grouped } from '../../collections.ts';
import { destinationDescriptors } from '../settings/destination-types.ts';
import { queueSettingsWhere } from '../settings/queue.ts';
import { endsCopies, narrows, widened } from './filters.ts';
import type { Item } from './items.ts';
import { idOf, isExporter } from './items.ts';
import { stages, type Transition } from './order.ts';
import type { Difference, Step } from './plan.ts';
import { needsDeletion } from './plan.ts';
import { sourceIdOf } from './references.ts';

// What gives comes before what takes away, and a restriction before the grants that it restricts. One step may do
// several of these, so it is carried out in parts.

/** The phases that a step's parts can have, in order, each with its stage. */
export const phases = {
  /** Leaves `discardOld`. */
  keeping: stages.keeping,
  subscriptionLimits: stages.subscriptionLimits,
  destinationLimits: stages.destinationLimits,
  restriction: stages.saves,
  /** Takes what either of two selectors matches. */
  widening: stages.saves,
  main: stages.saves,
  opening: stages.saves,
  joining: stages.saves,
  leaving: stages.saves,
  /** Gives up what may be moving elsewhere, or lets traffic take names. */
  clearing: stages.clearing,
  destinationDefaults: stages.destinationDefaults,
  subscriptionDefaults: stages.subscriptionDefaults,
  /** Takes on `discardOld`. */
  discarding: stages.discarding,
  /** The caller leaves a group. */
  resigning: stages.callerDeletions,
};

export type Phase = keyof typeof phases;

/** These discard messages, and pass from a policy to a destination, and on to a subscription. */
const LIMITS: string[] = queueSettingsWhere((one) => one.canDiscard);

function restricts({ setting, from, to }: Difference): boolean {
  const { access } = destinationDescriptors[setting] ?? {};
  return access !== undefined && to !== access.open && (to !== undefined || from === access.open);
}

/** A value is set from the inside out and cleared from the outside in, so none shows through that both files hide. */
function phaseOfLimit({ kind }: Item, { from, to }: Difference): Phase {
  if (from === 'discardOld') return 'keeping';
  if (to === 'discardOld') return 'discarding';
  if (kind === 'policy') return to === undefined ? 'clearing' : 'main';
  const layer = kind === 'subscription' ? kind : 'destination';
  return `${layer}${to === undefined || to === 'default' ? 'Defaults' : 'Limits'}`;
}

/** Whether limits change in more than one of policies, destinations and subscriptions. */
function hasLayers(steps: Step[]): boolean {
  const changes = steps.filter(({ action, item, differences }) =>
    LIMITS.some(
      (limit) =>
        (item.kind === 'policy' && limit in item.settings) ||
        (action === 'modify' && differences.some(({ setting }) => setting === limit)),
    ),
  );
  return grouped(changes, ({ item }) => (item.kind === 'policy' ? item : item.kind)).size > 1;
}

/** The same step with one setting changed. A spread leaves the secret behind, since that is not enumerable. */
export function having(step: Step, setting: string, to: unknown): Step {
  const { item, differences } = step;
  const { [setting]: from, ...others } = item.settings;
  const settings = to === undefined ? others : { ...others, [setting]: to };
  return {
    ...step,
    item: { ...item, secret: item.secret, settings },
    differences: [...differences.filter((one) => one.setting !== setting), { setting, to }],
  };
}

/** Gives each step's parts, in order. There is always a main one, though it may have nothing to do. */
export function splitter({ steps, before, isCallers }: Transition) {
  const isLayered = hasLayers(steps);
  const saves = steps.filter(({ action }) => action !== 'delete');
  const givesAccess = saves.some(({ item }) => item.kind === 'grant' || item.kind === 'user');
  const hasRestrictions = saves.some(
    ({ item, differences }) => item.settings.profile || differences.some(restricts),
  );
  const copierSaves = grouped(saves, ({ item }) => sourceIdOf(item));
  const narrowings = grouped(
    saves.filter((step) => narrows(step, before)),
    ({ item }) => sourceIdOf(item),
  );

  function phaseOf({ action, item }: Step, difference: Difference): Phase {
    const { setting, to } = difference;
    const isPolicy = item.kind === 'policy';
    const exists = action === 'modify' && before.has(idOf(item)) && item.kind !== 'link';
    if (!isPolicy && !exists) return 'main';
    if (isLayered && LIMITS.includes(setting)) return phaseOfLimit(item, difference);
    if (givesAccess && restricts(difference)) return 'restriction';
    if (!isPolicy) return endsCopies(difference) ? 'clearing' : 'main';
    // The reliabilities are checked as a pair.
    const isCleared = to === undefined && !/reliability/i.test(setting);
    return isCleared || (setting === 'autoCreate' && to) ? 'clearing' : 'main';
  }

  /** A destination accepts nothing until all that is to get copies is there. */
  function waitsForCopiers({ action, item }: Step): boolean {
    const copies = copierSaves.get(idOf(item));
    const opens = action !== 'modify' || before.get(idOf(item))?.settings.sendAllowed === false;
    // An export begins with the change that names it, so its selector would come too late.
    const exports = copies?.some(({ item }) => isExporter(item) && !before.has(idOf(item)));
    return Boolean(copies && (opens || exports) && item.settings.sendAllowed !== false);
  }

  function differencesOfUser({ item, differences }: Step): Map<Phase, Difference[]> {
    const groups = differences.find(({ setting }) => setting === 'groups');
    const [from = [], to = []] = [groups?.from, groups?.to] as string[][];
    const both = [...new Set([...from, ...to])];
    const parts = new Map<Phase, Difference[]>();
    const setGroups = (phase: Phase, to: string[]) => parts.set(phase, [{ setting: 'groups', to }]);
    const leaves = both.length > to.length;
    if (!groups || (!hasRestrictions && !leaves)) return parts.set('main', differences);
    if (both.length > from.length) setGroups('joining', both);
    setGroups(leaves ? (isCallers(item) ? 'resigning' : 'leaving') : 'joining', to);
    return parts.set(
      'main',
      differences.filter((one) => one !== groups),
    );
  }

  return (step: Step): [Phase, Step][] => {
    const { action, item, differences } = step;
    if (needsDeletion(step)) return [['main', step]];
    const byPhase: Map<Phase, Difference[]> =
      item.kind === 'user'
        ? differencesOfUser(step)
        : grouped(differences, (difference) => phaseOf(step, difference));
    const isClosed = waitsForCopiers(step);
    if (isClosed)
      byPhase.set('opening', [{ setting: 'sendAllowed', to: item.settings.sendAllowed }]);
    // Of several that give up something, each may be taking over from another.
    const union = narrowings.get(sourceIdOf(item))?.[1] && widened(step);
    if (union) byPhase.set('widening', [union]);
    const taken = (Object.keys(phases) as Phase[]).filter(
      (one) => one === 'main' || byPhase.has(one),
    );
    return taken.map((phase, index) => {
      const differences = byPhase.get(phase) ?? [];
      const part: Step = { action: index === 0 ? action : 'modify', item, differences };
      if (part.action === 'create' && taken.length > 1 && item.kind !== 'destination') {
        const settings = Object.fromEntries(differences.map(({ setting, to }) => [setting, to]));
        part.item = { ...item, settings };
      }
      return [phase, phase === 'main' && isClosed ? having(part, 'sendAllowed', false) : part];
    });
  };
}
