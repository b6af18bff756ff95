import { expect, test } from 'vitest';
import { parseTopicPattern, topicLevels } from '../../shared/api/values/topic-syntax.ts';
import { TopicTree } from '../../shared/api/values/topic-tree.ts';

// Syntax, pattern, topics that match, topics that do not.
test.for([
  ['sib', 'a/b', ['a/b'], ['A/b', 'a/b/c']],
  ['sib', '*', ['a'], ['a/b', '']],
  ['sib', 'a/*', ['a/b'], ['a', 'a/b/c']],
  ['sib', '*/b', ['a/b'], ['b']],
  ['sib', 'a/*/c', ['a/b/c'], ['a/c']],
  ['sib', 'a//.', ['a', 'a/b/c'], ['ab']],
  ['sib', 'a//*', ['a/b/c'], ['a']],
  ['sib', 'a//c', ['a/c', 'a/b/x/c'], ['a/c/d', 'a/xc']],
  ['sib', '//c', ['c', 'a/b/c'], ['c/d']],
  ['sib', '//*', ['a/b'], ['']],
  ['sib', '//.', ['', 'a'], []],
  ['sib', 'a/./b', ['a/b'], ['a/x/b']],
  ['sib', 'a//b//.', ['a/x/b/y', 'a/b'], ['a/xb']],
  ['sib', '//*/*/*//.', ['a/ab/a'], ['a/b']],
  ['sib', 'a.b', ['a.b'], ['a/b']],
  ['sib', 'a|b', ['a|b'], ['a']],
  ['sib', 'a/#', ['a/#'], ['a/b']],
  ['sib', '', [''], ['a']],
  ['sib', undefined, ['', 'a/b'], []],
  ['ems', 'a.*', ['a.b'], ['a.b.c', 'a']],
  ['ems', 'a.>', ['a.b', 'a.b.c'], ['a']],
  ['ems', 'a.*.c', ['a.b.c'], ['a.c']],
  ['ems', 'a*', ['a*'], ['ab']],
  ['mq', 'a/#', ['a', 'a/b/c'], ['ab', '/a']],
  ['mq', '#/z', ['z', 'a/b/z'], ['z/a']],
  ['mq', 'a/+', ['a/b', 'a/', 'a/#'], ['a', 'a/b/c']],
  ['mq', '/a', ['/a'], ['a']],
  ['mq', 'a+/b#', ['a+/b#'], ['ax/b']],
])('%s: %j', ([syntax, pattern, matching, others]) => {
  const tree = new TopicTree();
  tree.add(parseTopicPattern(syntax, pattern), 'subscriber');
  const found = [...matching, ...others].flatMap((topic) =>
    tree.match(topicLevels(syntax, topic)).map(() => topic),
  );
  expect(found).toEqual(matching);
});

test.for([
  [
    'sib',
    ['a*', '*a', 'a.*', 'a/**', 'a//', 'a///b', '/a', 'a/', 'a:b', 'a..b', 'a/.b'],
    ['a/*', 'a:b', 'a//b', 'a..b', '/a', 'a/', 'a/.b'],
  ],
  ['ems', ['', 'a..b', 'a.>.b'], ['', 'a.', 'a.*', 'a.>']],
  ['mq', ['', '/'.repeat(64)], ['']],
])('%s refuses what it cannot read', ([syntax, patterns, topics]) => {
  for (const pattern of patterns)
    expect(() => parseTopicPattern(syntax, pattern), pattern).toThrow(/^topic: /);
  for (const topic of topics) expect(() => topicLevels(syntax, topic), topic).toThrow(/^topic: /);
});
