import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect } from 'vitest';
import { numbered } from '../support/api.js';
import { eventually, test } from '../support/behaviour.js';

const MIB = 1024 * 1024;
const LARGE = 'x'.repeat(2 * MIB);

const mebibytesIn = (folder) =>
  readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0) / MIB;

/** Leaves the file as one without a page map, after `change`. */
function asOlderFile({ folder }, change = '') {
  const sqlite = new Sqlite(join(folder, 'busway.db'));
  sqlite.exec(`PRAGMA auto_vacuum = NONE; VACUUM; ${change}`);
  expect(sqlite.pragma('auto_vacuum', { simple: true })).toBe(0);
  sqlite.close();
}

test.for(['new', 'older'])(
  'a %s file gives space back when its backlog has gone, and keeps what came after that',
  { timeout: 60_000 },
  async (age, { backend, bus }) => {
    const [queue, later] = [await bus.queue(), await bus.queue({}, 'later')];
    for (const _ of numbered(20)) await queue.send(LARGE);
    const kept = numbered(100).map((number) => number.repeat(2000));
    await later.send(kept);
    if (age === 'older') await backend.restart(() => asOlderFile(backend));
    expect(mebibytesIn(backend.folder)).toBeGreaterThan(40);

    expect(await queue.drain()).toHaveLength(20);
    await eventually(() => expect(mebibytesIn(backend.folder)).toBeLessThan(4));
    await backend.restart();
    expect(await later.contents()).toEqual(kept);
  },
);

test('an older file that is too full to rewrite at the start is rewritten once it has emptied', {
  timeout: 120_000,
}, async ({ backend, bus }) => {
  const queue = await bus.queue();
  await queue.send('kept');
  const ids = numbered(130);
  const filling = ids.map((id) => `INSERT INTO blobs VALUES ('${id}', zeroblob(${4 * MIB}));`);
  await backend.restart(() => asOlderFile(backend, filling.join('')));
  expect(mebibytesIn(backend.folder)).toBeGreaterThan(512);
  for (const id of ids) await backend.broker.blobs.delete(id);
  await eventually(() => expect(mebibytesIn(backend.folder)).toBeLessThan(4));
  expect(await queue.contents()).toEqual(['kept']);
});
