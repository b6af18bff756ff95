import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { test } from '../support/ports.js';
import { noise } from '../support/random.js';

const freshKey = () => ({ pk: randomUUID(), sk: 'a' });
const plain = (item) => item && { ...item, ...(item.bytes && { bytes: [...item.bytes] }) };

test('an item keeps every kind of value', async ({ store }) => {
  const item = {
    ...freshKey(),
    text: 'größe 📦',
    empty: '',
    number: 1_800_000_000_000,
    bytes: Uint8Array.of(0, 255),
    set: new Set([3, 1]),
  };
  await store.write({ put: { ...item, missing: undefined } });
  expect(plain(await store.get(item))).toStrictEqual(plain(item));
  expect(await store.get(freshKey())).toBeUndefined();
});

test('conditions decide, and a failed one returns the item as it stands', async ({ store }) => {
  const key = freshKey();
  const item = { ...key, n: 5, text: 'x', set: new Set([1, 2, 3]) };
  await store.write({ put: item });
  const cases = [
    [
      ['n', 'present'],
      ['other', 'present'],
    ],
    [
      ['other', 'absent'],
      ['n', 'absent'],
    ],
    [
      ['text', 'equals', 'x'],
      ['other', 'equals', 'x'],
    ],
    [
      ['set', 'equals', new Set([3, 2, 1])],
      ['set', 'equals', new Set([1, 2])],
    ],
    [
      ['n', 'above', 4],
      ['n', 'above', 5],
    ],
    [
      ['n', 'absentOrAtMost', 5],
      ['n', 'absentOrAtMost', 4],
    ],
    [
      ['other', 'absentOrAtMost', -1],
      ['other', 'above', -1],
    ],
    [
      ['set', 'includes', [1, 3]],
      ['set', 'includes', [1, 4]],
    ],
  ];
  for (const [holds, fails] of cases) {
    expect(await store.write({ put: item, if: [holds] }), holds.join()).toMatchObject({ ok: true });
    expect(await store.write({ delete: key, if: [holds, fails] }), fails.join()).toMatchObject({
      ok: false,
      item,
    });
  }
  expect(await store.write({ delete: key })).toMatchObject({ ok: true, item });
});

test('an update copies before it adds, and a set goes with its last member', async ({ store }) => {
  const key = freshKey();
  await store.write({
    update: key,
    set: { a: new Set([1, 2]), b: new Set([1]), gone: 1 },
    add: { n: 5 },
  });
  const one = new Set([1]);
  const { item } = await store.write({
    update: key,
    copy: { was: 'n' },
    add: { n: -2 },
    subtract: { a: one, b: one },
    remove: ['gone'],
  });
  expect(plain(item)).toStrictEqual({ ...key, was: 5, n: 3, a: new Set([2]) });
});

test('a scan keeps to its bounds, in byte order, either way', async ({ store }) => {
  const { pk } = freshKey();
  await store.commit(['b', 'a', 'ab', 'B', 'é', 'c'].map((sk) => ({ put: { pk, sk } })));
  const keys = async (range) => (await store.scan({ pk, limit: 10, ...range })).map(({ sk }) => sk);
  expect(await keys()).toEqual(['B', 'a', 'ab', 'b', 'c', 'é']);
  expect(await keys({ from: 'a', to: 'b' })).toEqual(['a', 'ab', 'b']);
  expect(await keys({ from: '', to: 'c', after: 'a', limit: 2 })).toEqual(['ab', 'b']);
  expect(await keys({ from: 'a', to: 'c', reverse: true, after: 'b' })).toEqual(['ab', 'a']);
  expect(await keys({ from: 'c', to: 'a' })).toEqual([]);
});

test('a commit is all or nothing, and a snapshot answers in the order asked', async ({ store }) => {
  const [a, b, c] = [freshKey(), freshKey(), freshKey()];
  expect(
    await store.commit([{ put: { ...a, bytes: noise(100) } }, { update: b, add: { n: 1 } }]),
  ).toBe(true);
  expect(
    await store.commit([
      { delete: a },
      { put: c },
      { update: b, add: { n: 1 }, if: [['n', 'above', 1]] },
    ]),
  ).toBe(false);
  expect((await store.snapshot([c, b, a])).map(plain)).toEqual([
    undefined,
    { ...b, n: 1 },
    { ...a, bytes: [...noise(100)] },
  ]);
});

test('one of thirty rivals wins', async ({ store }) => {
  const key = freshKey();
  const rivals = Array.from({ length: 30 }, (_, index) =>
    store.write({ put: { ...key, s: String(index) }, if: [['s', 'absent']] }),
  );
  expect((await Promise.all(rivals)).filter(({ ok }) => ok)).toHaveLength(1);
});
