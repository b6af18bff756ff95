import { quoted } from '../../shared/errors.ts';
import { isQueue } from '../common/draft.ts';
import { destinationName, isPattern } from '../common/names.ts';
import { attempt, refuse } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import type { Section } from './connections.ts';
import { queuesMatching, requireQueue } from './queues.ts';
import type { Handler, Kind, Server } from './server.ts';
import { isServersOwn, nameIn, reportRest, TOPIC_SPACE } from './server.ts';
import { openSpace } from './topics.ts';
import type { Word } from './words.ts';
import { selectorIn, valueIn, wordsOf } from './words.ts';

interface End {
  kind: Kind;
  name: string;
}

function endIn(text = ''): End {
  const [, kind, name] = /^(queue|topic)\s*:(.*)$/i.exec(text) ?? [];
  if (!kind) refuse(`Expected queue:NAME or topic:NAME, not ${quoted(text)}.`);
  return { kind: kind.toLowerCase() as Kind, name: nameIn(name?.trim()) };
}

const bridgeName = (source: End, target: End) =>
  `${source.kind}:${source.name} to ${target.kind}:${target.name}`;

/** A bridge has one source, so a wildcard queue stands for those that it matches. */
const sourcesOf = (server: Server, source: End): End[] =>
  source.kind === 'queue' && isPattern(source.name)
    ? queuesMatching(server, source.name).map((name) => ({ kind: 'queue', name }))
    : [source];

function addBridge(
  server: Server,
  source: End,
  target: End,
  selector: string | undefined,
  report: CommandReport,
): void {
  const name = bridgeName(source, target);
  const queues = [source, target].filter(({ kind }) => kind === 'queue');
  for (const queue of queues) destinationName(queue.name);
  if (queues.length < 2) openSpace(server, report);
  server.putPart('bridges', name, {
    ...(source.kind === 'queue'
      ? { source: source.name }
      : { source: TOPIC_SPACE, topic: source.name }),
    ...(target.kind === 'queue'
      ? { target: target.name }
      : { target: TOPIC_SPACE, targetTopic: target.name }),
    ...(selector && { selector }),
  });
  // Its queues may be created by a later file.
  server.later(report, undefined, () => {
    const { bridges = {} } = server.bus;
    const isSound = attempt(report, undefined, () => {
      for (const end of bridges[name] ? queues : []) {
        if (!isQueue(requireQueue(server, end.name, report)) && end === source)
          refuse(`${quoted(end.name)} holds no messages here, so it cannot be a source.`);
      }
    });
    if (!isSound) delete bridges[name];
  });
}

function bridge(server: Server, source: End, target: End, words: Word[], report: CommandReport) {
  if (isPattern(target.name)) refuse('Only the source may be a wildcard.');
  if (bridgeName(source, target) === bridgeName(target, source))
    refuse('A bridge cannot lead back to its own source.');
  if (isServersOwn(source.name) || isServersOwn(target.name))
    return report.notApplicable(undefined, "The server's own destinations cannot be bridged.");
  const selector = selectorIn(words);
  const sources = sourcesOf(server, source).filter(
    ({ kind, name }) => kind !== target.kind || name !== target.name,
  );
  for (const one of sources) addBridge(server, one, target, selector, report);
  if (sources[0] === source)
    report.kept(undefined, `The bridge ${quoted(bridgeName(source, target))}.`);
  else
    report.approximated(
      undefined,
      `A bridge from each queue that it matches so far: ${sources.length}.`,
    );
  reportRest(report, words, ['source', 'target', 'selector']);
}

const endsIn = (words: Word[]) =>
  [endIn(valueIn(words, 'source')), endIn(valueIn(words, 'target'))] as const;

export const createBridge: Handler = (server, words, report) =>
  bridge(server, ...endsIn(words), words, report);

export const deleteBridge: Handler = (server, words, report) => {
  const [source, target] = endsIn(words);
  const { bridges = {} } = server.bus;
  const names = sourcesOf(server, source)
    .map((one) => bridgeName(one, target))
    .filter((name) => Object.hasOwn(bridges, name));
  if (names.length > 0) report.kept(undefined, 'Deleted.');
  else if (server.session.isLive) refuse('There is no such bridge.');
  else report.notApplicable(undefined, 'It is not defined.');
  for (const name of names) delete bridges[name];
  reportRest(report, words, ['source', 'target']);
};

export const bridgeSection: Section = (server, heading, report) => {
  const source = endIn(heading);
  report.kept(undefined, 'The source of the bridges below it.');
  return (text, lineReport) => {
    const [first, ...rest] = wordsOf(text);
    bridge(server, source, endIn(`${first?.key}:${first?.value ?? ''}`), rest, lineReport);
  };
};
