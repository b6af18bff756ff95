import type { DestinationDefinition } from '../../shared/api/schemas/definitions.ts';
import { destinationEdit } from '../../shared/api/schemas/destinations.ts';
import { quoted } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import { destinationName, isPattern } from '../common/names.ts';
import type { Outcome, Settings } from '../common/outcomes.ts';
import {
  applyOutcome,
  approximated,
  assign,
  refuse,
  UNLIMITED_DELIVERIES,
  valid,
} from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import { nameMap } from '../common/session.ts';
import { requireConnections } from './connections.ts';
import type { Change } from './properties.ts';
import { cleared, propertyOf, SETPROP_CLEARS, unlisted } from './properties.ts';
import type { Handler, Server } from './server.ts';
import { isServersOwn, nameFrom, reportRest, reportWords, TOPIC_SPACE } from './server.ts';
import type { Word } from './words.ts';
import { selectorIn, valueIn } from './words.ts';

export const policyOf = (server: Server, topic: string) =>
  server.find(TOPIC_SPACE)?.topicPolicies?.find((policy) => policy.topic === topic);

function savePolicy(space: DestinationDefinition, topic: string, settings: Settings): void {
  const policies = [...(space.topicPolicies ?? [])];
  const at = policies.findIndex((policy) => policy.topic === topic);
  const policy = Object.keys(settings).length > 1 ? [settings as { topic: string }] : [];
  policies.splice(at < 0 ? policies.length : at, 1, ...policy);
  assign(space, { topicPolicies: policies.length > 0 ? policies : undefined });
}

/** Busway has these for a whole topic space, where EMS has them for each topic. */
function onWholeSpace(server: Server, topic: string, set: Settings): Outcome {
  const space = server.topicSpace();
  if (set.import) {
    const all = [...new Set([...(space.import ?? []), ...set.import])];
    space.import = valid(destinationEdit.shape.import, all);
    for (const name of isPattern(topic) ? [] : set.import) {
      const transport = server.bus.transports?.[name];
      if (transport) transport.topic ??= topic;
    }
    return approximated("The topic space imports. An event's `subject` is its topic.");
  }
  if (set.trace && space.trace !== 'body') space.trace = set.trace;
  if (set.trace) return approximated('Every topic of the topic space is traced.');
  space.secure = true;
  return approximated('Every topic of the topic space needs a grant, not only this one.');
}

const OF_THE_SPACE = ['secure', 'trace', 'import'];

/** The first topic opens the space, as in EMS, unless some topic turns out to be secure. */
export function openSpace(server: Server, report: CommandReport): DestinationDefinition {
  const isNew = !server.find(TOPIC_SPACE);
  const space = server.topicSpace();
  if (!isNew) return space;
  space.maxFailedDeliveries = UNLIMITED_DELIVERIES;
  server.later(report, undefined, () => {
    if (space.secure) return;
    space.secure = false;
    report.risk(
      'secure',
      'No topic is `secure`: as in EMS, any connected user may publish and subscribe.',
    );
  });
  return space;
}

export const changeTopic =
  (change: Change): Handler =>
  (server, words, report) => {
    const [topic, listed] = [nameFrom(words), words.slice(1)];
    if (isServersOwn(topic)) return reportWords(report, listed, "It is the server's own.");
    const space = openSpace(server, report);
    const before = policyOf(server, topic);
    const settings: Settings = { ...before, topic };
    report.kept(undefined, `Topics need no creating. They are in ${quoted(TOPIC_SPACE)}.`);
    for (const property of change === 'setprop' ? unlisted(settings, listed) : []) {
      assign(settings, cleared(property));
      report.kept(property.name, SETPROP_CLEARS);
    }

    function translate(word: Word): Outcome {
      const property = propertyOf(word, 'topic');
      const isOfSpace = OF_THE_SPACE.includes(property.name);
      if (change === 'removeprop') {
        return isOfSpace
          ? approximated(
              `It stays, since other topics may need it. Change it on ${quoted(TOPIC_SPACE)}.`,
            )
          : { set: cleared(property), note: 'Removed.' };
      }
      const outcome = property.translate(word.value);
      const { set } = outcome;
      if (!set) return outcome;
      requireConnections(server, set, report);
      if (isOfSpace) return onWholeSpace(server, topic, set);
      const others = (space.topicPolicies ?? []).filter((policy) => policy !== before);
      if (others.length >= limits.busParts)
        refuse(`At most ${limits.busParts} topics can have settings. Use wildcards.`);
      const channels = new Set([space, set, ...others].flatMap(({ channel }) => channel ?? []));
      if (channels.size > limits.spaceChannels)
        refuse(`A topic space can feed at most ${limits.spaceChannels} channels.`);
      return outcome;
    }

    for (const word of listed) applyOutcome(report, word.text, settings, () => translate(word));
    savePolicy(space, topic, settings);
  };

export const deleteTopic: Handler = (server, words, report) => {
  const topic = nameFrom(words);
  if (policyOf(server, topic)) savePolicy(server.topicSpace(), topic, {});
  report.approximated(
    undefined,
    'Its settings go. Its subscriptions stay, and it can still be used.',
  );
  reportRest(report, words.slice(1));
};

export const durablesOf = (server: Server) =>
  server.find(TOPIC_SPACE)?.subscriptions ?? nameMap<Settings>();

/** Two clients may each have a durable of the same name. */
export function durableName(words: Word[]): string {
  const client = valueIn(words, 'clientid');
  const name = destinationName(words[0]?.text);
  return destinationName(client ? `${client}:${name}` : name);
}

export const createDurable: Handler = (server, words, report) => {
  const [topic, terms] = [nameFrom(words), words.slice(2)];
  const has = (flag: string) => terms.some(({ key }) => key === flag);
  if (has('route'))
    return reportWords(report, terms, 'It serves a route. Use a bridge across a link.');
  const name = durableName(words.slice(1));
  if (durablesOf(server)[name]) refuse(`${quoted(name)} exists already.`);
  const subscription: Settings = { topic, publishProperties: 'NONE' };
  assign(subscription, { selector: selectorIn(terms) });
  const space = openSpace(server, report);
  space.subscriptions ??= nameMap();
  space.subscriptions[name] = subscription;
  report.kept(undefined, `The subscription ${quoted(name)} of ${quoted(TOPIC_SPACE)}.`);
  if (has('nolocal')) {
    applyOutcome(report, 'nolocal', subscription, () => ({
      set: { noLocal: true, consumer: valueIn(terms, 'clientid') || refuse('It needs clientid.') },
    }));
  }
  reportRest(
    report,
    terms.filter(({ key }) => key !== 'nolocal'),
    ['clientid', 'selector'],
  );
};

export const deleteDurable: Handler = (server, words, report) => {
  const name = durableName(words);
  if (durablesOf(server)[name]) report.kept(undefined, 'Deleted.');
  else if (server.session.isLive) refuse(`There is no durable named ${quoted(name)}.`);
  else report.notApplicable(undefined, 'It is not defined.');
  delete durablesOf(server)[name];
  reportRest(report, words.slice(1), ['clientid']);
};
