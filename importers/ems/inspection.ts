import { matchesPattern } from '../../shared/api/values/name-patterns.ts';
import { isSystemName } from '../../shared/api/values/names.ts';
import { quoted } from '../../shared/errors.ts';
import { isPattern } from '../common/names.ts';
import type { Settings } from '../common/outcomes.ts';
import { refuse } from '../common/outcomes.ts';
import { effectiveOf } from '../common/session.ts';
import { isSet, properties } from './properties.ts';
import { findQueue, queuesMatching } from './queues.ts';
import type { Handler, Server } from './server.ts';
import { nameFrom, patternIn, queueNamed, reportRest, TOPIC_SPACE } from './server.ts';
import { durableName, durablesOf, policyOf } from './topics.ts';
import type { Word } from './words.ts';

/** A property that is inherited has `*` in front. */
function propertiesIn(own: Settings, effective = own): string {
  const shown = properties.flatMap((property) => {
    const [key] = property.owns;
    if (!key || !isSet(effective, property)) return [];
    const value = effective[key];
    const isBare = value === true || (key === 'trace' && value !== 'body');
    const text = Array.isArray(value)
      ? `"${value}"`
      : `${value}${key.endsWith('Ms') ? 'msec' : ''}`;
    return `${own[key] === value ? '' : '*'}${property.name}${isBare ? '' : `=${text}`}`;
  });
  return shown.join(',');
}

function queueProperties(server: Server, name: string): string {
  const { session } = server;
  const own = findQueue(server, name) ?? (isSystemName(name) ? {} : missing('queue', name));
  if (isPattern(name)) return propertiesIn(own);
  return propertiesIn(own, { ...own, ...effectiveOf(session, session.bus, name) });
}

function topicProperties(server: Server, topic: string): string {
  const own = (policyOf(server, topic) ?? {}) as Settings;
  const { secure = true, trace } = server.find(TOPIC_SPACE) ?? missing('topic', topic);
  return propertiesIn(own, { secure, trace, ...own });
}

const missing = (noun: string, name: string) =>
  refuse(`There is no ${noun} named ${quoted(name)}.`);

const showing =
  (lines: (server: Server, words: Word[]) => string[]): Handler =>
  (server, words, report) => {
    server.show(report, () => lines(server, words));
    reportRest(report, words.slice(1));
  };

const described = (noun: string, name: string, shown: string) => [
  ` ${`${noun}:`.padEnd(12)}${name}`,
  ` Properties: ${shown}`,
];

const row = (name: string, rest: string) => ` ${name.padEnd(40)} ${rest}`.trimEnd();

export const shows: Record<string, Handler> = {
  queue: showing((server, words) =>
    described('Queue', nameFrom(words), queueProperties(server, queueNamed(nameFrom(words)))),
  ),
  topic: showing((server, words) =>
    described('Topic', nameFrom(words), topicProperties(server, nameFrom(words))),
  ),
  queues: showing((server, words) =>
    queuesMatching(server, patternIn(words)).map((name) =>
      row(name, queueProperties(server, name)),
    ),
  ),
  topics: showing((server, words) =>
    (server.find(TOPIC_SPACE)?.topicPolicies ?? [])
      .filter(({ topic }) => matchesPattern(patternIn(words), topic))
      .map(({ topic }) => row(topic, topicProperties(server, topic))),
  ),
  durables: showing((server, words) =>
    durablesOn(server, patternIn(words)).map((name) =>
      row(name, durablesOf(server)[name]?.topic ?? '>'),
    ),
  ),
  bridges: showing((server) =>
    Object.entries(server.bus.bridges ?? {}).map(([name, { selector }]) =>
      row(name, selector ?? ''),
    ),
  ),
};

function durablesOn(server: Server, pattern: string): string[] {
  return Object.entries(durablesOf(server))
    .filter(([name, { topic }]) => !isSystemName(name) && matchesPattern(pattern, topic ?? '>'))
    .map(([name]) => name);
}

const purging =
  (find: (server: Server, words: Word[]) => string[], areDurables = false): Handler =>
  (server, words, report) => {
    const unknown = words.slice(1).find(({ key }) => !areDurables || key !== 'clientid');
    if (unknown) refuse(`A purge takes all messages, so it cannot have ${quoted(unknown.text)}.`);
    server.purge(report, () =>
      find(server, words).map((name) =>
        areDurables ? { destination: TOPIC_SPACE, subscription: name } : { destination: name },
      ),
    );
    reportRest(report, words.slice(1), ['clientid']);
  };

export const purges = {
  queue: purging((server, words) => {
    const name = queueNamed(nameFrom(words));
    return server.find(name) || isSystemName(name) ? [name] : missing('queue', name);
  }),
  queues: purging((server, words) => queuesMatching(server, patternIn(words))),
  topic: purging((server, words) => durablesOn(server, nameFrom(words)), true),
  topics: purging((server, words) => durablesOn(server, patternIn(words)), true),
  durable: purging((server, words) => {
    const name = durableName(words);
    return durablesOf(server)[name] ? [name] : missing('durable', name);
  }, true),
};
