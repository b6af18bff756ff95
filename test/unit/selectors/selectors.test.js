import { expect, test } from 'vitest';
import { parseSelector } from '../../../shared/api/selectors/parse.ts';
import { outcomeOf, readCases } from '../../support/selector-cases.js';

test('the model-labelled cases, read from the JMS 2.0 rules, all pass', () => {
  const cases = readCases(new URL('cases.jsonl', import.meta.url));
  expect(cases).toHaveLength(390);
  expect(cases.filter((one) => outcomeOf(one) !== one.expect)).toEqual([]);
});

test.for([
  ['qty / 0 > 1', { qty: 5 }, 'no-match'],
  ['NOT qty / 0 > 1', { qty: 5 }, 'no-match'],
  ['total / 0.0 > 1E300', { total: 1.5 }, 'match'],
  ['qty / 0.0 > 1', { qty: 0 }, 'no-match'],
  ['qty * -1.0 = 0.0', { qty: 0 }, 'match'],
  ['2147483647 + 1 > 0', {}, 'match'],
  ['seq + 9223372036854775807 < 0', { seq: 1 }, 'match'],
  ['-9223372036854775808 < 0', {}, 'match'],
  ['9223372036854775808 > 0', {}, 'invalid'],
  ['1E999 > 0', {}, 'invalid'],
  ['1_000 > 0', {}, 'invalid'],
  ['0xFFFFFFFF > 0 AND 0xFFFFFFFFFFFFFFFF = -1 AND 010 = 8', {}, 'match'],
  ['coupon = NULL', {}, 'invalid'],
  ["state > 'A'", {}, 'invalid'],
  ['TRUE = 1', {}, 'invalid'],
  ["a LIKE 'A!!B' ESCAPE '!'", { a: 'A!B' }, 'match'],
  ["a LIKE 'A!B' ESCAPE '!'", {}, 'invalid'],
  ["a LIKE 'A!' ESCAPE '!'", {}, 'invalid'],
  ["a LIKE 'A%%' ESCAPE '%'", { a: 'A%' }, 'match'],
  ["tag LIKE '_'", { tag: '📦' }, 'match'],
  ["qty NOT IN ('5') AND qty NOT LIKE '1%'", { qty: 5 }, 'match'],
  ['NOT gift', { gift: 'no' }, 'no-match'],
  ['NOT qty * 2 = 10', { qty: '5' }, 'match'],
  ['   ', {}, 'match'],
  ['(qty > 1) = TRUE', { qty: 2 }, 'match'],
  ['qty = 2 = TRUE', {}, 'invalid'],
  ['JMSFoo IS NULL AND toString IS NULL', { JMSFoo: 1 }, 'match'],
  ['qty--1 = 3 AND qty = 2AND paid', { qty: 2, paid: true }, 'match'],
  [
    'd / 2 = 3.5 AND f = 0.1F',
    { d: { type: 'double', value: 7 }, f: { type: 'float', value: '0.1' } },
    'match',
  ],
])('where the specification leaves a choice: %s', ([selector, properties, expected]) => {
  expect(outcomeOf({ selector, properties })).toBe(expected);
});

test.for([
  ["a = 'open", 5, 'never closed'],
  ['a != 1', 3, '<>'],
  ['a = "x"', 5, 'single quotes'],
  ["'📦' = a b", 9, 'AND, OR or the end'],
  ['a = NULL', 5, 'IS NULL'],
  ['(a = 1', 7, 'Expected )'],
  [`${'('.repeat(65)}a${')'.repeat(65)}`, 65, '64 levels'],
  ['a'.repeat(8193), 8193, '8192 characters'],
])('an error gives its position and cause: %#', ([selector, position, cause]) => {
  expect(() => parseSelector(selector)).toThrow(
    expect.objectContaining({ details: { position }, message: expect.stringContaining(cause) }),
  );
});

test('the longest chains and the worst patterns are evaluated', () => {
  expect(outcomeOf({ selector: `${'1+'.repeat(4000)}1=4001` })).toBe('match');
  expect(outcomeOf({ selector: `${'('.repeat(64)}TRUE${')'.repeat(64)}` })).toBe('match');
  // Backtracking would not finish this.
  expect(
    outcomeOf({
      selector: `a LIKE '${'%a'.repeat(4000)}b'`,
      properties: { a: 'a'.repeat(60_000) },
    }),
  ).toBe('no-match');
});
