import { isDeepStrictEqual } from 'node:util';
import { BrokerError, invalid, quoted } from '../../errors.ts';
import type { Definitions } from '../schemas/definitions.ts';
import { fixedDefaults } from '../settings/destination-types.ts';
import type { Item, Name, Settings } from './items.ts';
import {
  idOf,
  isBorrowed,
  isBuiltIn,
  isExporter,
  itemsOf,
  labelOf,
  secretDigestOf,
  secretFieldOf,
} from './items.ts';
import { isExporting, normalised } from './normal-form.ts';
import { sourceIdOf } from './references.ts';

export interface Difference {
  setting: string;
  /** Absent where there is none. A secret is never shown. */
  from?: unknown;
  to?: unknown;
}

export interface Step {
  /** A destination of another type has to be deleted, and created again. */
  action: 'create' | 'modify' | 'replace' | 'delete';
  item: Item;
  differences: Difference[];
  /** What a deletion takes with it, and has no step of its own. */
  losses?: { grants?: Item[]; keys?: string[]; retainedPublications?: number };
  /** A deletion is refused while the item holds these. */
  messages?: number;
  /** A deletion is refused, since these stay and name the item. */
  namedBy?: Name[];
  /** It will be left undone, since the step for this will be refused. */
  waitsFor?: Name;
}

export interface Plan {
  steps: Step[];
  /** What the broker has and the definitions lack, and is left as it is. */
  extra: Item[];
}

export interface PlanOptions {
  /** Whether something that the definitions lack is to be deleted. */
  deletes(item: Item): boolean;
  secrets: Record<string, string | undefined>;
}

/** Whether a destination changes its type, and may not be deleted for that. */
export const needsDeletion = ({ action, item, differences }: Step) =>
  action === 'modify' &&
  item.kind === 'destination' &&
  differences.some(({ setting }) => setting === 'type');

const HIDDEN = '(secret)';

/** A reference may be the secret itself, by mistake. So it is shown only if it reads like a variable's name. */
export const referenceText = (name: string) =>
  /^[A-Z][A-Z\d_]*$/.test(name) && !/[^_]{16}/.test(name)
    ? `the secret ${quoted(name)}`
    : 'the secret that its { secret: NAME } names';

/** The secret to send, if any. One that is not at hand stays as the broker has it. */
function secretToSend(
  item: Item,
  given: string | { secret: string },
  stored: Item | undefined,
  { secrets }: PlanOptions,
) {
  // A link's key goes only to the address that it was given for.
  const isMoved = item.kind === 'link' && stored?.settings.address !== item.settings.address;
  const known = isMoved ? undefined : stored?.secretDigest;
  if (typeof given === 'string')
    return known === secretDigestOf(stored?.uuid, given) ? undefined : given;
  const value = Object.hasOwn(secrets, given.secret) && secrets[given.secret]?.trim();
  if (value) return known === secretDigestOf(stored?.uuid, value) ? undefined : value;
  if (known) return undefined;
  throw new BrokerError(
    'InvalidRequest',
    `The ${labelOf(item)} needs ${referenceText(given.secret)}, which is not set.`,
  );
}

function withSecret(item: Item, stored: Item | undefined, options: PlanOptions): Item {
  const field = secretFieldOf[item.kind] ?? '';
  const { [field]: given, ...settings } = item.settings;
  // The broker would refuse it, but only after the plan had shown it.
  if (/^[^/]*\/\/[^/]*@/.test(String(settings.address)))
    throw invalid(`The address of the ${labelOf(item)} cannot hold a user or a password.`);
  const value = given && secretToSend(item, given as string, stored, options);
  if (!value) return { ...item, settings };
  // Not enumerable, so that a plan which is printed or logged does not show it.
  return Object.defineProperty({ ...item, settings: { ...settings, [field]: HIDDEN } }, 'secret', {
    value,
  });
}

function differencesOf(item: Item, stored: Settings): Difference[] {
  const { kind, settings } = item;
  // Left out, these keep their values. Spelt out, the broker says that they cannot change.
  const fixed: Settings =
    kind === 'subscription'
      ? fixedDefaults(kind)
      : kind === 'destination'
        ? fixedDefaults('queue')
        : {};
  const [before, after] = [
    { ...fixed, ...stored },
    { ...fixed, ...settings },
  ];
  return Object.keys({ ...settings, ...stored })
    .filter((setting) => !isDeepStrictEqual(before[setting], after[setting]))
    .map((setting) => ({
      setting,
      from: stored[setting],
      to: after[setting],
    }));
}

/** What would make the broker's items agree with the definitions. */
export function plan(stored: Item[], definitions: Definitions, options: PlanOptions): Plan {
  const left = new Map(stored.map((item) => [idOf(item), normalised(item)]));
  const wanted = new Map(itemsOf(definitions).map((item) => [idOf(item), normalised(item)]));
  const steps: Step[] = [];
  for (const [id, given] of wanted) {
    const before =
      left.get(id) ?? (isExporter(given) ? normalised({ ...given, settings: {} }) : undefined);
    left.delete(id);
    if (before && isBorrowed(definitions, given)) continue;
    // With its type left out, a topic space would be replaced by a queue.
    const isOnQueue = wanted.get(sourceIdOf(given) ?? '')?.settings.type === 'queue';
    if (given.kind === 'subscription' && isOnQueue && !isBorrowed(definitions, given))
      throw invalid(`The ${labelOf(given)} is on a queue. Give that "type: topicSpace".`);
    const item = withSecret(given, before, options);
    const isOther =
      before && item.kind === 'destination' && before.settings.type !== item.settings.type;
    const action = !before ? 'create' : isOther && options.deletes(before) ? 'replace' : 'modify';
    const differences = differencesOf(item, before?.settings ?? {});
    if (!before || differences.length > 0) steps.push({ action, item, differences });
  }
  const extra: Item[] = [];
  // A weak secret could be guessed from its digest, so a plan leaves that out too.
  for (const { secretDigest, ...item } of left.values()) {
    // An export that is ending drains as it was tuned.
    if (isExporter(item) && !isExporting(item, wanted)) continue;
    // What is built in cannot be deleted, but can lose its settings.
    const bare = isBuiltIn(item) ? normalised({ ...item, settings: {} }) : undefined;
    const differences = bare ? differencesOf(bare, item.settings) : [];
    if ((bare && differences.length === 0) || item.isOwned || isBorrowed(definitions, item))
      continue;
    if (options.deletes(item))
      steps.push({ action: bare ? 'modify' : 'delete', item: bare ?? item, differences });
    else extra.push(item);
  }
  return { steps, extra };
}

/** What the broker has once the steps are taken, by id. */
export function itemsAfter(stored: Item[], steps: Step[]): Map<string, Item> {
  const items = new Map(stored.map((item) => [idOf(item), item]));
  for (const { action, item } of steps) {
    if (action === 'delete') items.delete(idOf(item));
    else items.set(idOf(item), item);
  }
  return items;
}
