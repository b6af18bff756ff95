import { hasSetting } from '../../shared/api/settings/destination-types.ts';

// Which settings a form shows, and where. The schemas say all the rest.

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

const SECTIONS: Record<string, RegExp> = {
  'Sending and receiving':
    /^(send|receive)Allowed$|xclusive|^consumerTimeout|Order$|^orderScope|^propertyControl|^index|^temporary/,
  'Quality of service': /^defaultPriority|eliability$|^overrideOf/,
  'Failed deliveries': /^maxFailed|^exceptionDestination|^blockedRetry|edelivery/,
  'Limits and expiry': /^max(Messages|Bytes)$|^overflow|^flowControl|^expiration|^onExpiry/,
  'Points and mediation': /^engines$|^mediation|Points$|^contextProperties/,
  'Routing and transports': /RoutingPath$|^reply|^(push|import|export|channel|topicPolicies)$/,
  'Access, audit and trace': /^(secure|trace)$|^(inherit|delegate|audit|topicAccess|topicRole)/,
};

const FIRST = ['name', 'pattern', 'uuid', 'type', 'description', 'target', 'targetBus', 'topic'];
const rank = (name: string) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);

/** A short form has one section. A setting that no section claims is among the general ones. */
export function sectionsOf(names: string[]): [title: string, names: string[]][] {
  const titleOf = (name: string) =>
    (names.length > 10 && Object.keys(SECTIONS).find((title) => SECTIONS[title]?.test(name))) ||
    'General';
  const sorted = names.toSorted((a, b) => rank(a) - rank(b));
  return ['General', ...Object.keys(SECTIONS)]
    .map((title): [string, string[]] => [title, sorted.filter((name) => titleOf(name) === title)])
    .filter(([, some]) => some.length > 0);
}
