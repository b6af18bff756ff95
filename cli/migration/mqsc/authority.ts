import { isReservedUser } from '../../../shared/access/callers.ts';
import type { Role } from '../../../shared/access/role-names.ts';
import type { Grant } from '../../../shared/access/schemas.ts';
import { linkQueueName } from '../../../shared/destinations/catalog.ts';
import { quoted } from '../../../shared/errors.ts';
import { topicLevels } from '../../../shared/topics/syntax.ts';
import type { Grantee } from '../common/grants.ts';
import { userOf } from '../common/grants.ts';
import { attempt, refuse, table, validName } from '../common/outcomes.ts';
import type { CommandReport } from '../report.ts';
import { applyAttributes, noted, reportAll } from './attributes.ts';
import type { Handler, QueueManager } from './manager.ts';
import { isSystemObject } from './manager.ts';
import type { Command } from './parse.ts';
import { textOf } from './parse.ts';
import { asPattern, isGeneric, profileSearch } from './profiles.ts';
import { topicStringOf } from './topics.ts';

const rolesByType = table({
  QMGR: table<Role[]>({ 'CONNECT ALLMQI ALL': ['connector'] }),
  QUEUE: table<Role[]>({
    PUT: ['sender'],
    GET: ['receiver'],
    BROWSE: ['browser'],
    ALLMQI: ['sender', 'receiver', 'browser'],
    ALL: ['sender', 'receiver', 'browser', 'admin'],
  }),
  TOPIC: table<Role[]>({
    PUB: ['sender'],
    SUB: ['receiver'],
    'ALLMQI ALL': ['sender', 'receiver'],
  }),
});

const withoutRole = table({
  'CHG CLR CRT DLT CTRL CTRLX SET ALLADM SYSTEM':
    'The role admin would allow far more, so it is not granted.',
  'INQ DSP': 'Any role on a destination shows its settings.',
  'PASSALL PASSID SETALL SETID ALTUSR RESUME CONNECT PUT GET BROWSE PUB SUB':
    'No role stands for it here.',
  NONE: 'Grants only add, so this takes nothing from a wider profile.',
});

const rules = table({ 'PROFILE OBJTYPE PRINCIPAL GROUP': noted('Part of the grant.') });

type Scope = Pick<Grant, 'destination' | 'topic'>;
type Search = ReturnType<typeof profileSearch>;

/** Made once all objects are defined. */
const searches = new WeakMap<QueueManager, Record<'queues' | 'models' | 'topics', Search>>();

function searchIn(manager: QueueManager) {
  const search = searches.get(manager) ?? {
    queues: profileSearch(
      Object.keys(manager.bus.destinations ?? {}).filter((name) => name !== manager.spaceName),
    ),
    models: profileSearch(manager.modelQueues),
    topics: profileSearch(manager.topicStrings.keys()),
  };
  searches.set(manager, search);
  return search;
}

function scopesOf(manager: QueueManager, type: string, profile: string, report: CommandReport) {
  if (type === 'QMGR') return [{}];
  const generic = isGeneric(profile);
  const pattern = type === 'QUEUE' ? asPattern(profile) : undefined;
  if (generic) {
    const how = pattern
      ? `The pattern ${quoted(pattern)}.`
      : 'Granted on each object that it matches now.';
    report.approximated('PROFILE', `${how} A more specific profile does not override it.`);
  }
  if (type === 'QUEUE') {
    if (manager.modelQueues.has(profile)) return [];
    if (!manager.find(profile) && manager.bus.links?.[profile])
      return [{ destination: linkQueueName(profile) }];
    const names = pattern ? [pattern] : searchIn(manager).queues(profile);
    if (pattern?.split('.').slice(0, -1).includes('>')) refuse('A profile cannot hold ">".');
    return names.map((destination): Scope => ({ destination }));
  }
  manager.topicSpace();
  return (generic ? searchIn(manager).topics(profile) : [profile]).map((object): Scope => {
    const topic = topicStringOf(manager, object, report);
    if (topic) topicLevels('mq', topic);
    return { destination: manager.spaceName, topic };
  });
}

function granteesOf({ parameters }: Command): Grantee[] {
  const named = (keyword: string) => (parameters.get(keyword)?.values ?? []).map(validName);
  const grantees = [
    ...named('PRINCIPAL').map((user) => ({ user })),
    ...named('GROUP').map((group) => ({ group })),
  ];
  return grantees.length > 0 ? grantees : refuse('Expected PRINCIPAL or GROUP.');
}

/** In MQ the most specific profile alone counts. Here they add up. */
function pointOutWiderGrants(
  { grants }: QueueManager,
  grantees: Grantee[],
  scopes: Scope[],
  report: CommandReport,
) {
  for (const grantee of grantees) {
    for (const role of ['sender', 'receiver', 'browser', 'admin'] as const) {
      const pattern = scopes
        .map(({ destination = '' }) => grants.patternBehind({ ...grantee, role, destination }))
        .find(Boolean);
      if (pattern)
        report.risk(
          'PROFILE',
          `${quoted(grantee.user ?? grantee.group ?? '')} keeps the role ${role} here, through ${quoted(pattern)}. In MQ this profile would take it away.`,
        );
    }
  }
}

function changeAuthority(manager: QueueManager, command: Command, report: CommandReport) {
  const { grants, session } = manager;
  const type = textOf(command, 'OBJTYPE') ?? refuse('Expected OBJTYPE.');
  const profile = type === 'QMGR' ? '' : validName(textOf(command, 'PROFILE'));
  const roles = rolesByType.get(type);
  const all = granteesOf(command);
  const grantees = all.filter(({ user }) => !user || !isReservedUser(user));
  if (grantees.length === 0) return reportAll(command, report, "That user is the broker's own.");
  const [first] = all;
  // A dump repeats mqm's authority for every object, which is more than one grantee may hold.
  if (
    command.parameters.has('AUTHADD') &&
    all.length === 1 &&
    (first?.group ?? first?.user) === 'mqm'
  ) {
    if (first?.user) userOf(session, first.user, report);
    for (const role of ['connector', 'admin'] as const) grants.add({ ...first, role });
    return reportAll(command, report, 'mqm administers the whole bus.', 'kept');
  }
  const isKnown =
    manager.find(profile) || manager.modelQueues.has(profile) || manager.topicStrings.has(profile);
  if (!roles || profile.startsWith('@') || (isSystemObject(profile) && !isKnown))
    return reportAll(command, report, 'Busway has no such object.');
  const scopes: Scope[] = scopesOf(manager, type, profile, report);
  const isModel =
    type === 'QUEUE' &&
    (isGeneric(profile)
      ? searchIn(manager).models(profile).length > 0
      : manager.modelQueues.has(profile));

  function change(isAdded: boolean, role: Role): void {
    for (const grantee of grantees) {
      if (isAdded && grantee.user) userOf(session, grantee.user, report);
      for (const scope of scopes)
        grants[isAdded ? 'add' : 'remove']({ ...grantee, role, ...scope });
      if (isModel && role === 'receiver')
        grants[isAdded ? 'add' : 'remove']({ ...grantee, role: 'creator' });
      // A role on a topic counts only with the same role on its topic space.
      if (isAdded && type === 'TOPIC' && scopes.length > 0)
        grants.add({ ...grantee, role, destination: manager.spaceName });
    }
  }

  report.kept(undefined, 'Grants.');
  if (command.verb === 'DELETE') for (const role of roles.get('ALL') ?? []) change(false, role);
  const parameters = new Map(command.parameters);
  for (const keyword of ['AUTHRMV', 'AUTHADD']) {
    for (const authority of parameters.get(keyword)?.values ?? []) {
      const attribute = `${keyword}(${authority})`;
      attempt(report, attribute, () => {
        const given = roles.get(authority);
        if (!given)
          return report.notApplicable(
            attribute,
            withoutRole.get(authority) ?? refuse('MQ has no such authority.'),
          );
        for (const role of given) change(keyword === 'AUTHADD', role);
        if (scopes.length > 0) return report.kept(attribute, given.join(', '));
        if (isModel && given.includes('receiver')) return report.kept(attribute, 'creator');
        report.notApplicable(attribute, 'The profile covers no queue or topic.');
      });
    }
    if (parameters.get(keyword)?.values?.length) parameters.delete(keyword);
  }
  applyAttributes({ ...command, parameters }, report, rules, {});
  if (type === 'QUEUE' && command.verb === 'SET')
    manager.later(report, undefined, () => pointOutWiderGrants(manager, grantees, scopes, report));
}

/** A profile may cover objects that are defined after it. */
export const saveAuthority: Handler = (manager, command, report) =>
  manager.later(report, undefined, () => changeAuthority(manager, command, report));
