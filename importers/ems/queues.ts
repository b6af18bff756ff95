import { checkType } from '../../shared/admin/settings/check-settings.ts';
import { matchesPattern } from '../../shared/api/values/name-patterns.ts';
import { differences, picked } from '../../shared/collections.ts';
import { quoted } from '../../shared/errors.ts';
import { isQueue } from '../common/draft.ts';
import { linkTo, requireAcross } from '../common/links.ts';
import { isPattern } from '../common/names.ts';
import type { Outcome, Settings } from '../common/outcomes.ts';
import {
  applyOutcome,
  assign,
  notApplicable,
  refuse,
  UNLIMITED_DELIVERIES,
} from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import { requireConnections } from './connections.ts';
import type { Change } from './properties.ts';
import { cleared, propertyOf, SETPROP_CLEARS, unlisted } from './properties.ts';
import type { Handler, Server } from './server.ts';
import { isServersOwn, nameFrom, nameIn, patternIn, reportRest } from './server.ts';
import type { Word } from './words.ts';

export const findQueue = (server: Server, name: string): Settings | undefined =>
  isPattern(name) ? server.bus.policies?.[name] : server.find(name);

/** A routed queue is written NAME@SERVER. */
function addQueue(server: Server, name: string, home: string | undefined, report: CommandReport) {
  if (isPattern(name)) {
    if (home) refuse('A routed queue cannot be a wildcard in Busway. List each one.');
    const policy = { ...server.bus.policies?.[name], autoCreate: true };
    return server.putPart('policies', name, policy) as Settings;
  }
  if (!home) return server.find(name) ?? server.put(name, {});
  linkTo(server, home, report, { propertyControl: 'ALL' });
  requireAcross(server, home, name, report);
  return server.put(name, { type: 'foreign', targetBus: home });
}

/** A wildcard is the parent of a narrower one too. */
const isParent = (pattern: string, name: string) =>
  pattern !== name &&
  matchesPattern(pattern, name) &&
  (pattern.endsWith('>') || !name.endsWith('>'));

/** The defaults that were filled in for a wildcard's children must not hide what it has gained since. */
function passDown(server: Server, pattern: string, gained: Settings): void {
  const { destinations = {}, policies = {} } = server.bus;
  const children = [destinations, policies].flatMap((all) =>
    Object.entries(all as Record<string, Settings>),
  );
  for (const [name, child] of children) {
    if (!isParent(pattern, name) || !isQueue(child)) continue;
    if (gained.secure && child.secure === false) delete child.secure;
    if (
      gained.maxFailedDeliveries !== undefined &&
      child.maxFailedDeliveries === UNLIMITED_DELIVERIES
    )
      delete child.maxFailedDeliveries;
  }
}

/** EMS's defaults differ from Busway's. A wildcard queue may still override them, so they come last. */
function fillDefaults(server: Server, name: string, keys: string[], report: CommandReport): void {
  server.later(report, undefined, () => {
    const settings = findQueue(server, name);
    if (!settings) return;
    const parents = Object.entries(server.bus.policies ?? {})
      .filter(([pattern]) => isParent(pattern, name))
      .map(([, policy]) => policy);
    const isOpen = ![settings, ...parents].some(({ secure }) => secure);
    if (keys.includes('secure') && isOpen && settings.secure !== false) {
      settings.secure = false;
      report.risk('secure', 'Not `secure`: as in EMS, any connected user may send and receive.');
    }
    const isLimited = [settings, ...parents].some((one) => one.maxFailedDeliveries !== undefined);
    if (keys.includes('maxFailedDeliveries') && isQueue(settings) && !isLimited)
      settings.maxFailedDeliveries = UNLIMITED_DELIVERIES;
  });
}

const DEFAULTED = ['secure', 'maxFailedDeliveries'];

/** The queue that a command names, which an import supplies if need be. */
export function requireQueue(server: Server, name: string, report: CommandReport): Settings {
  const found =
    findQueue(server, name) ??
    server.supply('queue', name, report, () => {
      const added = addQueue(server, name, undefined, report);
      server.implied.add(name);
      fillDefaults(server, name, DEFAULTED, report);
      return added;
    });
  if (found.type === 'topicSpace') refuse(`${quoted(name)} is not a queue.`);
  return found;
}

function createQueue(
  server: Server,
  name: string,
  home: string | undefined,
  report: CommandReport,
) {
  const existing = findQueue(server, name);
  const isTaken = isPattern(name) ? server.bus.policies?.[name]?.autoCreate : existing;
  if (isTaken && !server.implied.delete(name)) refuse(`${quoted(name)} exists already.`);
  return addQueue(server, name, home, report);
}

export const changeQueue =
  (change: Change): Handler =>
  (server, words, report) => {
    const [given, home] = nameFrom(words).split('@');
    const [name, listed] = [nameIn(given), words.slice(1)];
    if (isServersOwn(name)) {
      for (const attribute of [undefined, ...listed.map(({ text }) => text)])
        report.notApplicable(attribute, "It is the server's own. Busway's cannot be changed.");
      return;
    }
    const settings =
      change === 'create'
        ? createQueue(server, name, home, report)
        : requireQueue(server, name, report);
    if (isPattern(name) && server.session.isLive) {
      const before = { ...settings };
      server.later(report, undefined, () =>
        passDown(
          server,
          name,
          picked(settings as Settings, differences(before, settings) as (keyof Settings)[]),
        ),
      );
    }
    if (settings.type === 'foreign')
      report.approximated(undefined, 'A foreign destination. Consumers connect to its own bus.');
    else report.kept(undefined, isPattern(name) ? 'A policy.' : 'A queue.');
    if (change === 'setprop') {
      server.globalQueues.delete(name);
      for (const property of unlisted(settings, listed)) {
        assign(settings, cleared(property));
        report.kept(property.name, SETPROP_CLEARS);
      }
    }
    const defaulted = change === 'create' || change === 'setprop' ? [...DEFAULTED] : [];

    function translate(word: Word): Outcome {
      const property = propertyOf(word, 'queue');
      if (change === 'removeprop') {
        if (property.name === 'global') server.globalQueues.delete(name);
        defaulted.push(...property.owns);
        return { set: cleared(property), note: 'Removed.' };
      }
      const isGlobal = property.name === 'global' || server.globalQueues.has(name) || home;
      if (
        isGlobal &&
        (property.name === 'exclusive' || (property.name === 'global' && settings.receiveExclusive))
      )
        refuse('A queue cannot be both global and exclusive.');
      if (property.name === 'global') server.globalQueues.add(name);
      const outcome = property.translate(word.value);
      if (property.name === 'import' && isPattern(name))
        return notApplicable('A policy cannot import. Set it on each queue.');
      if (settings.type === 'foreign' && !['secure', 'trace', undefined].includes(property.owns[0]))
        return notApplicable('Set it where the queue is.');
      checkType(settings.type ?? 'queue', (outcome.set ?? {}) as object);
      requireConnections(server, outcome.set ?? {}, report);
      return outcome;
    }

    for (const word of listed) applyOutcome(report, word.text, settings, () => translate(word));
    if (defaulted.length > 0) fillDefaults(server, name, defaulted, report);
  };

export const queuesMatching = (server: Server, pattern: string) =>
  Object.entries(server.bus.destinations ?? {})
    .filter(([name, own]) => isQueue(own) && matchesPattern(pattern, name))
    .map(([name]) => name);

function removeQueue(server: Server, name: string): void {
  const { bridges = {}, policies = {} } = server.bus;
  if (isServersOwn(name)) refuse("It is the server's own.");
  if (Object.values(bridges).some(({ source }) => source === name))
    refuse(`${quoted(name)} is the source of a bridge. Delete that first.`);
  if (server.find(name)?.type === 'topicSpace') refuse(`${quoted(name)} is not a queue.`);
  for (const [bridge, { target }] of Object.entries(bridges))
    if (target === name) delete bridges[bridge];
  if (isPattern(name)) delete policies[name];
  else server.remove(name);
  server.globalQueues.delete(name);
}

export const deleteQueue: Handler = (server, words, report) => {
  const name = nameFrom(words);
  if (findQueue(server, name)) {
    removeQueue(server, name);
    report.kept(undefined, 'Deleted.');
  } else if (server.session.isLive) refuse(`There is no queue named ${quoted(name)}.`);
  else report.notApplicable(undefined, 'It is not defined.');
  reportRest(report, words.slice(1));
};

export const deleteQueues: Handler = (server, words, report) => {
  const names = queuesMatching(server, patternIn(words));
  for (const name of names) removeQueue(server, name);
  report.kept(undefined, `Deleted: ${names.length}.`);
  reportRest(report, words.slice(1));
};
