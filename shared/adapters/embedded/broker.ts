import { join } from 'node:path';
import { type Broker, DEFAULT_BLOB_THRESHOLD_BYTES } from '../../broker.ts';
import { MINUTE_MS } from '../../limits.ts';
import { warn } from '../../log.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Events } from '../../ports/events.ts';
import { webhooks } from '../webhooks/webhooks.ts';
import { Database } from './database.ts';
import { MemoryGroupTokens } from './memory-group-tokens.ts';
import { sqliteBlobs } from './sqlite-blobs.ts';
import { SqliteStore } from './sqlite-store.ts';

export interface EmbeddedBroker extends Broker {
  store: SqliteStore;
  shrink: Database['shrink'];
  close(): Promise<void>;
}

export function embeddedBroker(
  folder: string,
  clock: Clock,
  events: Events,
  allowedHosts: string[] = [],
  allowAnonymous = false,
): EmbeddedBroker {
  const database = new Database(join(folder, 'busway.db'));
  return {
    catalog: new SqliteStore(database, 'destinations'),
    store: new SqliteStore(database, 'messages'),
    blobs: sqliteBlobs(database),
    groupTokens: new MemoryGroupTokens(clock),
    events,
    outbound: webhooks(allowedHosts),
    clock,
    authentication: { method: 'apiKey', allowAnonymous },
    distributed: false,
    compresses: false,
    blobThresholdBytes: DEFAULT_BLOB_THRESHOLD_BYTES,
    graceMs: 5 * MINUTE_MS,
    warn,
    shrink: () => database.shrink(),
    close: () => database.close(),
  };
}
