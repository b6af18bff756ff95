import { refuse, table } from '../common/outcomes.ts';
import { changeMembers, changeRights, createUser, deleteGroup, deleteUser } from './access.ts';
import { createBridge, deleteBridge } from './bridges.ts';
import { purges, shows } from './inspection.ts';
import { changeQueue, deleteQueue, deleteQueues } from './queues.ts';
import type { Handler } from './server.ts';
import { reportWords } from './server.ts';
import { changeTopic, createDurable, deleteDurable, deleteTopic } from './topics.ts';
import type { Word } from './words.ts';

const unused =
  (reason: string): Handler =>
  (_, words, report) =>
    reportWords(report, words, reason);

const commands = new Map<string, Handler>([
  ...(['create', 'addprop', 'setprop', 'removeprop'] as const).flatMap(
    (change): [string, Handler][] => [
      [`${change} queue`, changeQueue(change)],
      [`${change} topic`, changeTopic(change)],
    ],
  ),
  ...(['grant', 'revoke'] as const).flatMap((verb) =>
    (['queue', 'topic', 'admin'] as const).map((kind): [string, Handler] => [
      `${verb} ${kind}`,
      changeRights(verb, kind),
    ]),
  ),
  ...Object.entries(shows).map(([noun, show]): [string, Handler] => [`show ${noun}`, show]),
  ['create durable', createDurable],
  ['create bridge', createBridge],
  ['create user', createUser],
  ['create group', unused('A group exists once it has a member or a grant.')],
  ['add member', changeMembers(true)],
  ['remove member', changeMembers(false)],
  ['delete queue', deleteQueue],
  ['delete all queues', deleteQueues],
  ['delete topic', deleteTopic],
  ['delete all topics', unused('Topics are not stored. Use `delete topic` for their settings.')],
  ['delete durable', deleteDurable],
  ['delete bridge', deleteBridge],
  ['delete user', deleteUser],
  ['delete group', deleteGroup],
  ['purge queue', purges.queue],
  ['purge all queues', purges.queues],
  ['purge topic', purges.topic],
  ['purge all topics', purges.topics],
  ['purge durable', purges.durable],
]);

const unusedNouns = table({
  'jndiname factory': 'Busway has no JNDI. Clients use a URL and the names of destinations.',
  route: 'A route has no URL that Busway could use. Write NAME@SERVER for a queue on another bus.',
  'server connection store rvcmlistener message': 'There is no server to run or tune.',
  password: 'Busway has no passwords. Make a key with `busway key create`.',
});

const unusedVerbs = table({
  'commit autocommit': 'Changes need no saving.',
  'echo exit quit connect disconnect help time timeout whoami y yes n no':
    'It only steers tibemsadmin.',
  'compact rotatelog updatecrl shutdown suspend resume': 'There is no server to run or tune.',
  'show showacl info': 'Busway shows only queues, topics, durables and bridges here.',
});

const verbs = new Set(['set', ...[...commands.keys()].map((name) => name.split(' ')[0])]);

export const isCommand = (word: string) => verbs.has(word) || unusedVerbs.has(word);

export interface Statement {
  title: string;
  handler: Handler;
  words: Word[];
}

/** The title has no property in it, since one may be a password. */
export function statementOf(head: string, handler: Handler, words: Word[]): Statement {
  const [first] = words;
  const object = first && first.value === undefined ? ` ${first.text}` : '';
  return { title: head + object, handler, words };
}

export function commandIn(words: Word[]): Statement {
  const [verb = '', noun = ''] = words.map(({ key }) => key);
  for (const length of [2, 3]) {
    const head = words
      .slice(0, length)
      .map(({ key }) => key)
      .join(' ');
    const handler = commands.get(head);
    if (handler) return statementOf(head, handler, words.slice(length));
  }
  const reason = unusedVerbs.get(verb) ?? (verbs.has(verb) ? unusedNouns.get(noun) : undefined);
  if (reason) return statementOf(verb, unused(reason), words.slice(1));
  // Tutorials write `create queue.foo`.
  const kind = /^(queue|topic)\./.exec(noun)?.[1];
  const handler = kind && commands.get(`${verb} ${kind}`);
  if (handler) return statementOf(`${verb} ${kind}`, handler, words.slice(1));
  return refuse('This is not a tibemsadmin command that Busway knows.');
}
