import { type Descriptors, sections } from '../../shared/api/settings/descriptor.ts';
import { destinationDescriptors, hasSetting } from '../../shared/api/settings/destination-types.ts';
import { linkTerms } from '../../shared/api/settings/link.ts';
import { policyTerms } from '../../shared/api/settings/policy.ts';
import { subscriptionTerms } from '../../shared/api/settings/subscription.ts';

// Which settings a form shows, and where. The descriptors and the schemas say all the rest.

/** The broker takes these back in an edit, but does not let them change. */
const REPORTED: Record<string, string[]> = {
  buses: ['engines'],
  engines: ['state', 'exceptionDestination'],
  links: ['queue', 'state', 'reason'],
  subscriptions: ['owner'],
};

export const isReported = (kind: string, name: string) =>
  ['name', 'pattern', 'uuid', ...(REPORTED[kind] ?? [])].includes(name);

export const appliesTo = (type: unknown, name: string) =>
  /^(name|uuid|type)$/.test(name) ||
  (!/^(sources|overrides|effective)$/.test(name) &&
    hasSetting(type === 'link' ? 'queue' : String(type), name));

const descriptors: Descriptors = {
  ...linkTerms,
  ...policyTerms,
  ...subscriptionTerms,
  ...destinationDescriptors,
};

const FIRST = ['name', 'pattern', 'uuid', 'type', 'description', 'target', 'targetBus', 'topic'];
const rank = (name: string) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);

/** A short form has one section. A field with no descriptor is among the general ones. */
export function sectionsOf(names: string[]): [title: string, names: string[]][] {
  const titleOf = (name: string) => (names.length > 10 && descriptors[name]?.section) || 'General';
  const sorted = names.toSorted((a, b) => rank(a) - rank(b));
  return sections
    .map((title): [string, string[]] => [title, sorted.filter((name) => titleOf(name) === title)])
    .filter(([, some]) => some.length > 0);
}
