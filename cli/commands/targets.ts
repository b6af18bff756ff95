import type { Resource } from '../../client/admin/resource.ts';
import type { Busway } from '../../client/busway.ts';
import { parseJson, parseProperties } from '../../shared/validation/json.ts';
import { splitPair } from '../context.ts';
import { shown } from '../output.ts';

/** Each kind of thing that has settings, and the client's method for it. */
const METHODS = {
  queue: 'queue',
  'topic-space': 'topicSpace',
  alias: 'alias',
  foreign: 'foreignDestination',
  bus: 'bus',
  engine: 'engine',
  policy: 'policy',
  transport: 'transport',
  channel: 'channel',
  bridge: 'bridge',
  mediation: 'mediation',
  link: 'link',
  user: 'user',
} as const;

/** These kinds share their names, and a route. */
const DESTINATION_TYPES: Record<string, string | undefined> = {
  queue: 'queue',
  'topic-space': 'topicSpace',
  alias: 'alias',
  foreign: 'foreign',
};

export const KINDS = [...Object.keys(METHODS), 'subscription'];

/** `[KIND] NAME [SETTING=VALUE…]`. A queue needs no kind, and a subscription's topic space comes first. */
export function readTarget(busway: Busway, words: string[]) {
  const [first = '', second] = words;
  const hasKind =
    KINDS.includes(first.toLowerCase()) && second !== undefined && !second.includes('=');
  const [kind, name = '', ...pairs] = hasKind
    ? [first.toLowerCase(), ...words.slice(1)]
    : ['queue', ...words];
  if (kind === 'subscription') {
    const [subscription, ...settings] = pairs;
    if (subscription === undefined || subscription.includes('='))
      throw new Error('Name the topic space, and then the subscription.');
    const resource = busway.topicSpace(name).subscription(subscription) as Resource<object, object>;
    return { resource, label: `subscription ${shown(subscription)}`, pairs: settings };
  }
  return {
    resource: busway[METHODS[kind as keyof typeof METHODS]](name) as Resource<object, object>,
    // With no kind, the name may turn out to be a topic space's.
    label: hasKind ? `${kind} ${shown(name)}` : shown(name),
    type: hasKind ? DESTINATION_TYPES[kind] : undefined,
    pairs,
  };
}

/** These are text even when they look like something else. */
const TEXTS = [
  'description',
  'topic',
  'selector',
  'consumer',
  'deliverTo',
  'channel',
  'source',
  'target',
  'targetTopic',
  'targetBus',
  'mqTopicSpace',
  'mediation',
  'replyDestination',
  'replyDestinationBus',
  'remoteBus',
  'knownAs',
  'apiKey',
];

const LISTS = [
  'import',
  'export',
  'engines',
  'mediationEngines',
  'queuePoints',
  'mediationPoints',
  'defaultForwardRoutingPath',
  'groups',
];

const readJson = (name: string, text: string) =>
  (name === 'contextProperties' ? parseProperties : parseJson)(text, `${name}: This`);

/** Names with commas between them, or JSON. */
export const readList = (name: string, text: string): string[] =>
  /^[[{]/.test(text)
    ? ([readJson(name, text)].flat() as string[])
    : text
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean);

function readValue(name: string, text: string): unknown {
  if (text === 'null') return null;
  if (TEXTS.includes(name)) return text;
  if (LISTS.includes(name)) return readList(name, text);
  if (/^[[{]/.test(text)) return readJson(name, text);
  if (name === 'exceptionDestination') return text;
  if (name === 'push') return { transport: text };
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
}

export const readSettings = (pairs: string[]): object =>
  Object.fromEntries(pairs.map(splitPair).map(([name, text]) => [name, readValue(name, text)]));
