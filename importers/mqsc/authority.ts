import { isReservedUser } from '../../shared/api/values/callers.ts';
import type { Role } from '../../shared/api/values/role-names.ts';
import type { Grantee } from '../common/grants.ts';
import { userOf } from '../common/grants.ts';
import { attempt, refuse, table, validName } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import { applyAttributes, noted, reportAll } from './attributes.ts';
import type { Handler, QueueManager } from './manager.ts';
import { isSystemObject } from './manager.ts';
import type { Command } from './parse.ts';
import { textOf } from './parse.ts';
import { authorityRecord } from './records.ts';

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
});

const rules = table({ 'PROFILE OBJTYPE PRINCIPAL GROUP': noted('Part of the grant.') });

function granteesOf({ parameters }: Command): Grantee[] {
  const named = (keyword: string) => (parameters.get(keyword)?.values ?? []).map(validName);
  const grantees = [
    ...named('PRINCIPAL').map((user) => ({ user })),
    ...named('GROUP').map((group) => ({ group })),
  ];
  return grantees.length > 0 ? grantees : refuse('Expected PRINCIPAL or GROUP.');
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
  if (profile.includes('>')) refuse('A profile cannot hold ">".');
  const record = authorityRecord(manager, { type, profile, grantees }, report);
  report.kept(undefined, 'Grants.');
  if (command.verb === 'DELETE') record.edit('delete', roles.get('ALL') ?? []);
  else record.edit('open');
  const parameters = new Map(command.parameters);
  for (const keyword of ['AUTHRMV', 'AUTHADD']) {
    for (const authority of parameters.get(keyword)?.values ?? []) {
      const attribute = `${keyword}(${authority})`;
      attempt(report, attribute, () => {
        if (authority === 'NONE') return report.kept(attribute, 'No role.');
        const given = roles.get(authority);
        if (!given)
          return report.notApplicable(
            attribute,
            withoutRole.get(authority) ?? refuse('MQ has no such authority.'),
          );
        if (keyword === 'AUTHADD') record.edit('add', given);
        // The role admin would keep all the others.
        else record.edit('remove', type === 'QUEUE' ? [...given, 'admin'] : given);
        const granted = record.standsFor(given);
        if (granted.length > 0) return report.kept(attribute, granted.join(', '));
        report.notApplicable(attribute, 'The profile covers no queue or topic.');
      });
    }
    if (parameters.get(keyword)?.values?.length) parameters.delete(keyword);
  }
  applyAttributes({ ...command, parameters }, report, rules, {});
}

/** A profile may cover objects that are defined after it. */
export const saveAuthority: Handler = (manager, command, report) =>
  manager.later(report, undefined, () => changeAuthority(manager, command, report));
