import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  decodeMessage,
  encodeHeaders,
  encodeMessage,
  MalformedHeader,
} from '../../../client/index.ts';
import { failedClauses } from '../../../shared/admin/inspection/explain-selector.ts';
import { parseDefinitions } from '../../../shared/api/definitions/file.ts';
import { definitionsOf, itemsOf } from '../../../shared/api/definitions/items.ts';
import {
  isPattern,
  isTopic,
  parseTopicPattern,
  topicLevels,
} from '../../../shared/api/values/topic-syntax.ts';
import { TopicTree } from '../../../shared/api/values/topic-tree.ts';
import { BrokerError } from '../../../shared/errors.ts';
import { compileFilter } from '../../../shared/messaging/messages/filter.ts';
import { atOnce } from '../../../shared/ports/pace.ts';
import { fuzz, textLike, unlessRefused } from '../../support/fuzz.js';

const isInvalid = (error) => error instanceof BrokerError && error.code === 'InvalidRequest';

test('a selector is refused at a place in it, or has a failed clause exactly when it does not match', () => {
  const content = { id: '', type: 'order', properties: { a: 1, b: 'x', c: true } };
  const message = { priority: 4, reliability: 4, sentAt: 0, failures: 0, content };
  const selectors = textLike(
    "a BETWEEN -1 AND 0x1F * 2.5e1 AND (b IN ('x', 'it''s') OR NOT c)",
    "JMSType LIKE 'o_d\\%%' ESCAPE '\\' OR d IS NOT NULL AND JMSPriority / 07L <> +.5f",
    '(a = 2) OR (c AND (b = b))',
  );
  fuzz(1000, selectors, (selector) => {
    const isClear = ({ code, details }) =>
      code === 'InvalidSelector' &&
      details.position >= 1 &&
      details.position <= selector.length + 1;
    const filter = unlessRefused(isClear, () => compileFilter({ selector }));
    if (filter)
      expect(atOnce(failedClauses(selector, message)).length === 0).toBe(filter.matches(message));
  });
});

test.for([
  ['sib', ['news/shop/uk', 'news/*//uk', '//*/./a//.']],
  ['ems', ['news.shop.uk', 'news.*.>']],
  ['mq', ['news/shop//uk', '#/news/+/#']],
])('%s: text is refused, or is a topic that matches itself as a pattern', ([syntax, samples]) => {
  fuzz(500, textLike(...samples), (text) => {
    const levels = unlessRefused(isInvalid, () => topicLevels(syntax, text));
    const pattern = unlessRefused(isInvalid, () => parseTopicPattern(syntax, text));
    expect([isTopic(syntax, text), isPattern(syntax, text)]).toEqual(
      [levels, pattern].map(Boolean),
    );
    if (!levels) return;
    const tree = new TopicTree();
    tree.add(pattern, 'subscriber');
    expect(tree.match(levels)).toEqual(['subscriber']);
  });
});

test('a header is malformed at a byte in it, or has properties that can be written again', () => {
  const folder = textLike(
    "<usr><a dt='i4'>7</a><b xsi:nil='true'/><c>&amp;&#xe9;</c><d dt='boolean'>1</d></usr>",
    '<jms><Rto>queue://B/q</Rto><Pri>3</Pri><Exp>9</Exp><Dlv>2</Dlv><Seq dt="i8">1</Seq></jms>',
    "<own content='properties'><g><f dt='r4'>0.1</f><_x0041_ dt='bin.hex'>0A</_x0041_></g></own>",
  );
  const start = encodeHeaders([{ folders: ['<usr><a>1</a></usr>'] }]);
  const messages = fc.oneof(
    { arbitrary: folder.map((text) => encodeHeaders([{ folders: [text] }])), weight: 3 },
    fc
      .tuple(fc.nat(start.length), fc.uint8Array({ size: 'medium' }))
      .map(([kept, rest]) => Buffer.concat([start.subarray(0, kept), rest])),
  );
  fuzz(1000, messages, (bytes) => {
    const isClear = (error) => error instanceof MalformedHeader && error.offset <= bytes.length;
    const { properties } = unlessRefused(isClear, () => decodeMessage(bytes)) ?? {};
    if (properties)
      expect(decodeMessage(encodeMessage({ properties, body: '' })).properties).toEqual(properties);
  });
});

test('a definitions file is refused with a reason, or loses nothing as a list of items', () => {
  const files = textLike(
    `users:
  ann: { groups: [shop] }
buses:
  shop:
    engines: { east: }
    policies:
      'audit.>': &limits { maxMessages: 10 }
    transports: { hook: { type: http, secret: { secret: HOOK } } }
    destinations:
      orders: { <<: *limits, exceptionDestination: { bus: far, destination: failed } }
      events:
        type: topicSpace # A comment
        description: |
          Two
          lines
        subscriptions: { all: { selector: !!str "a > 1" } }
    grants:
      - { user: ann, role: sender, destination: orders }`,
    '{"deployment": {"audit": true}, "buses": {"b": {"links": {"far": {"paused": false}}}}}',
  );
  fuzz(300, files, (text) => {
    const definitions = unlessRefused(isInvalid, () => parseDefinitions(text));
    if (!definitions) return;
    const items = itemsOf(definitions);
    expect(itemsOf(definitionsOf(items))).toEqual(items);
  });
});

const doubling = (twice) =>
  Array.from(
    { length: 40 },
    (_, at) => `a${at + 1}: &a${at + 1} ${twice(`*a${at}, *a${at}`)}`,
  ).join('\n');

test.for([
  ['deep maps', '{'.repeat(100_000), 'nested more than 100 deep'],
  ['deep lists', '- '.repeat(100_000), 'nested more than 100 deep'],
  ['doubling aliases', `a0: &a0 []\n${doubling((both) => `[${both}]`)}`, 'Aliases repeat more'],
  [
    'doubling merges',
    `a0: &a0 {}\n${doubling((both) => `{<<: [${both}]}`)}`,
    'Aliases repeat more',
  ],
  ['a merge of itself', 'users:\nbuses: &a {<<: *a}', 'ends before it, at line 2, column 16.'],
  ['a bare pattern', 'buses:\n  *.audit: {}', 'needs quotes'],
  ['a line of faults', '""'.repeat(10_000), 'at line 1, column 3.'],
])('definitions with %s are refused', ([, text, reason]) => {
  expect(() => parseDefinitions(text)).toThrow(reason);
});

test('an MQRFH may have a very long value in quotes', () => {
  const pairs = [['name', 'a '.repeat(5e6)]];
  const [header] = decodeMessage(encodeHeaders([{ version: 1, pairs }])).headers;
  expect(header.pairs[0][1]).toHaveLength(1e7);
});
