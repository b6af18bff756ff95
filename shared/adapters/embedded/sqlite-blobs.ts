import type { Blobs } from '../../ports/blobs.ts';
import type { Database } from './database.ts';

/** The log is written in order, so a blob is on disk no later than the chunks that follow it. */
export function sqliteBlobs(database: Database): Blobs {
  const { sqlite } = database;
  const insert = sqlite.prepare('REPLACE INTO blobs VALUES (?, ?)');
  const select = sqlite
    .prepare<[number, number, string], Uint8Array>(
      'SELECT substr(bytes, ?, ?) FROM blobs WHERE id = ?',
    )
    .pluck();
  const remove = sqlite.prepare('DELETE FROM blobs WHERE id = ?');
  return {
    put: (id, bytes) => database.write(() => void insert.run(id, bytes), { lazy: true }),
    get: async (id, start, end) => select.get(start + 1, end - start, id),
    delete: (id) => database.write(() => void remove.run(id), { lazy: true }),
  };
}
