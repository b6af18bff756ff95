import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Database } from '../../shared/adapters/embedded/database.ts';
import { SqliteStore } from '../../shared/adapters/embedded/sqlite-store.ts';
import { refusal } from '../support/behaviour.js';
import { scratchFolder } from '../support/embedded.js';

test('a write that SQLite has rolled back by itself is refused, and not read back', async ({
  onTestFinished,
}) => {
  const folder = scratchFolder();
  const database = new Database(join(folder.path, 'busway.db'));
  onTestFinished(() => database.close().then(folder.remove));
  const store = new SqliteStore(database, 'messages');
  const [undone, later] = ['undone', 'later'].map((sk) => ({ pk: 'p', sk }));

  const outcome = refusal(store.write({ put: undone }));
  database.sqlite.exec('ROLLBACK');
  await store.write({ put: later });
  expect(await outcome).toMatchObject({ code: 'Unavailable' });
  expect(await store.snapshot([undone, later])).toEqual([undefined, later]);
});
