import type { Grant } from '../../shared/api/schemas/access.ts';
import { userEdit } from '../../shared/api/schemas/access.ts';
import { isReservedUser } from '../../shared/api/values/callers.ts';
import type { Role } from '../../shared/api/values/role-names.ts';
import { quoted } from '../../shared/errors.ts';
import type { Grantee } from '../common/grants.ts';
import { userOf } from '../common/grants.ts';
import { isPattern } from '../common/names.ts';
import { attempt, refuse, table, valid, validName } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import type { Handler, Kind, Server } from './server.ts';
import {
  isServersOwn,
  nameFrom,
  queueNamed,
  reportRest,
  reportWords,
  TOPIC_SPACE,
} from './server.ts';
import { durablesOf, openSpace } from './topics.ts';
import type { Word } from './words.ts';
import { valueIn } from './words.ts';

type Verb = 'grant' | 'revoke';
type Scope = Pick<Grant, 'destination' | 'topic'>;

const rolesOf = {
  queue: table<Role[]>({
    send: ['sender'],
    receive: ['receiver'],
    browse: ['browser'],
    all: ['sender', 'receiver', 'browser'],
  }),
  topic: table<Role[]>({
    publish: ['sender'],
    'subscribe durable use_durable': ['receiver'],
    all: ['sender', 'receiver'],
  }),
  admin: table<Role[]>({ all: ['admin'] }),
};

const ADMINISTRATIVE = /^(view|create|delete|modify|purge|shutdown|(view|change|purge)-.*)$/;
const OWN_USER = "That user is the broker's own.";

/** A role on a topic covers all below it, so only a wildcard at the end can be followed. */
function topicScope(name: string, verb: Verb, report: CommandReport): Scope {
  const elements = name.split('.');
  while (isPattern(elements.at(-1) ?? '')) elements.pop();
  const topic = elements.join('.');
  if (isPattern(topic)) refuse('A grant on topics can have wildcards only at the end.');
  if (verb === 'grant' && name !== '>')
    report.approximated(undefined, `It covers ${quoted(topic)} and every topic below.`);
  return { destination: TOPIC_SPACE, topic };
}

/** Made once all durables are defined. */
const durableIndexes = new WeakMap<Server, Map<string, string[]>>();

function durablesUnder(server: Server, topic: string): string[] {
  let index = durableIndexes.get(server);
  if (!index) {
    index = new Map();
    for (const [name, durable] of Object.entries(durablesOf(server))) {
      const elements = durable.topic?.split('.') ?? [];
      for (let length = 0; length <= elements.length; length++) {
        const above = elements.slice(0, length).join('.');
        if (!index.get(above)?.push(name)) index.set(above, [name]);
      }
    }
    durableIndexes.set(server, index);
  }
  return index.get(topic) ?? [];
}

function granteeIn(words: Word[]): Grantee {
  const [user, group] = [valueIn(words, 'user'), valueIn(words, 'group')];
  if ((user === undefined) === (group === undefined)) refuse('Expected user=NAME or group=NAME.');
  return user === undefined ? { group: validName(group) } : { user: validName(user) };
}

export const changeRights =
  (verb: Verb, kind: Kind | 'admin'): Handler =>
  (server, words, report) => {
    const name = kind === 'admin' ? '' : queueNamed(nameFrom(words));
    const terms = words.slice(kind === 'admin' ? 0 : 1);
    const grantee = granteeIn(terms);
    if (isServersOwn(name)) return reportWords(report, terms, "It is the server's own.");
    if (isReservedUser(grantee.user ?? '')) return reportWords(report, terms, OWN_USER);
    const rights = terms.filter(({ key }) => key !== 'user' && key !== 'group');
    if (rights.length === 0) refuse('Expected some permissions.');
    const scope: Scope =
      kind === 'topic' ? topicScope(name, verb, report) : name ? { destination: name } : {};
    const { grants } = server;
    const change = (grant: Grant) => (verb === 'grant' ? grants.add(grant) : grants.remove(grant));
    if (kind === 'topic') openSpace(server, report);
    if (verb === 'grant') admit(server, grantee, report);
    report.kept(undefined, 'Grants.');
    for (const word of rights) {
      const right = word.value?.toLowerCase() ?? word.key;
      attempt(report, right, () => {
        const roles = rolesOf[kind].get(right);
        if (!roles && !ADMINISTRATIVE.test(right)) refuse(`EMS has no such ${kind} permission.`);
        if (!roles) return report.notApplicable(right, 'The role admin would allow far more.');
        for (const role of roles) {
          change({ ...grantee, role, ...scope });
          // A role on a topic counts only with the same role on its topic space.
          if (kind === 'topic' && verb === 'grant')
            change({ ...grantee, role, destination: TOPIC_SPACE });
        }
        report.kept(right, roles.join(', '));
        if (kind !== 'topic' || !/durable|all/.test(right)) return;
        // An administrator's subscription is read only by a grant that names it.
        server.later(report, right, () => {
          if (grantee.user && !server.session.definitions.users?.[grantee.user]) return;
          for (const subscription of durablesUnder(server, scope.topic ?? ''))
            change({ ...grantee, role: 'receiver', destination: TOPIC_SPACE, subscription });
        });
      });
    }
  };

/** Any user that EMS knows may connect. */
function admit(server: Server, grantee: Grantee, report?: CommandReport): void {
  if (grantee.user) userOf(server.session, grantee.user, report);
  server.grants.add({ ...grantee, role: 'connector' });
}

export const createUser: Handler = (server, words, report) => {
  const user = validName(words[0]?.text);
  if (isReservedUser(user)) return reportWords(report, words, OWN_USER);
  const terms = words.slice(1);
  const text = terms.find(({ value }) => value === undefined)?.text;
  const description = text && { description: valid(userEdit.shape.description, text) };
  admit(server, { user });
  Object.assign(userOf(server.session, user), description);
  report.kept(undefined, 'A user, with the role connector.');
  for (const { text: key, value } of terms) {
    if (value !== undefined)
      report.notApplicable(key, 'Busway has no passwords. Make a key with `busway key create`.');
  }
};

export const deleteUser: Handler = (server, words, report) => {
  const user = validName(words[0]?.text);
  const { definitions, isLive } = server.session;
  if (isReservedUser(user)) refuse(OWN_USER);
  if (isLive && !definitions.users?.[user]) refuse(`There is no user named ${quoted(user)}.`);
  delete definitions.users?.[user];
  server.grants.removeAll({ user });
  report.kept(undefined, 'Deleted, with its grants.');
  reportRest(report, words.slice(1));
};

export const changeMembers =
  (isAdded: boolean): Handler =>
  (server, [first, ...members], report) => {
    const group = validName(first?.text);
    report.kept(undefined, "The users' `groups`.");
    for (const { text } of members) {
      attempt(report, text, () => {
        if (isReservedUser(text)) return report.notApplicable(text, OWN_USER);
        if (isAdded) admit(server, { user: text }, report);
        const user = server.session.definitions.users?.[text] ?? refuse('There is no such user.');
        const others = (user.groups ?? []).filter((name) => name !== group);
        user.groups = valid(userEdit.shape.groups, isAdded ? [...others, group] : others);
        report.kept(text, isAdded ? 'Added.' : 'Removed.');
      });
    }
  };

export const deleteGroup: Handler = (server, words, report) => {
  const group = validName(words[0]?.text);
  server.grants.removeAll({ group });
  for (const user of Object.values(server.session.definitions.users ?? {}))
    if (user.groups) user.groups = user.groups.filter((name) => name !== group);
  report.kept(undefined, 'Deleted, with its grants.');
  reportRest(report, words.slice(1));
};
