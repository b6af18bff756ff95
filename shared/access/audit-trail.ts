import { LRUCache } from 'lru-cache';
import type { AuditQuery, AuditRecord } from '../api/schemas/audit.ts';
import { type Broker, remembered, tolerate } from '../broker.ts';
import { findBus } from '../catalog/buses.ts';
import { deploymentOf } from '../catalog/deployment.ts';
import { MINUTE_MS } from '../limits.ts';
import { isoTime } from '../ports/clock.ts';
import { idPrefixAt, mintId, timeOfId } from '../records/ids.ts';
import { journalWrite, readJournal } from '../records/journal.ts';

export type AuditEntry = Omit<AuditRecord, 'id' | 'at'>;

const TRAIL = 'audit';

export async function isAuditing(broker: Broker, busName?: string): Promise<boolean> {
  const bus = busName === undefined ? undefined : await findBus(broker, busName);
  return (await deploymentOf(broker)).audit && bus?.settings.audit !== false;
}

/** Returns the means to write one record, and to write it again in its place or take it back. */
export function auditSlot(broker: Broker) {
  const id = mintId(broker);
  // The trail is searched by id, so a record's time must be its id's.
  const now = timeOfId(id);
  const key = { pk: TRAIL, sk: id };
  return {
    async write(entry: AuditEntry): Promise<void> {
      const { auditRetentionMs } = await deploymentOf(broker);
      await broker.store.write(
        journalWrite(key, { id, at: isoTime(now), ...entry }, now + auditRetentionMs),
      );
    },
    withdraw: () => broker.store.write({ delete: key }),
  };
}

/** For what the broker has done by itself. */
export async function auditDone(broker: Broker, entry: Omit<AuditEntry, 'outcome'>): Promise<void> {
  if (await isAuditing(broker, entry.bus))
    await tolerate(
      broker,
      'write an audit record',
      auditSlot(broker).write({ ...entry, outcome: 'done' }),
    );
}

const RECORDS_A_MINUTE = 30;

interface Quota {
  until: number;
  /** The kinds that have been recorded in this minute. */
  kinds: Set<string>;
  leftOut: number;
}

const quotas = remembered(() => new LRUCache<string, Quota>({ max: 5000 }));

/**
 * For what callers can cause at will. In a minute a handler records each kind once, and for a user's action at most 30
 * kinds. Unknown callers are all one user and one kind, so a flood costs a write a minute.
 */
export async function auditSparingly(
  broker: Broker,
  entry: AuditEntry,
  kind: unknown = null,
): Promise<void> {
  const now = broker.clock.now();
  // Checks that pass, or other operations, must not use up the room for a refusal.
  const owner = `${entry.outcome}/${entry.action}/${entry.user}`;
  const last = quotas(broker).get(owner);
  const quota =
    last && last.until > now
      ? last
      : { until: now + MINUTE_MS, kinds: new Set<string>(), leftOut: last?.leftOut ?? 0 };
  quotas(broker).set(owner, quota);
  const name = JSON.stringify([entry.action, entry.bus, kind]);
  if (quota.kinds.has(name) || quota.kinds.size >= RECORDS_A_MINUTE) {
    quota.leftOut++;
    return;
  }
  quota.kinds.add(name);
  const repeats = quota.leftOut || undefined;
  quota.leftOut = 0;
  const write = async () =>
    (await isAuditing(broker, entry.bus)) && auditSlot(broker).write({ ...entry, repeats });
  await tolerate(broker, 'write an audit record', write());
}

/** Oldest first. Without a bus, the records of all, and of the deployment itself. */
export function readAuditTrail(
  broker: Broker,
  bus: string | undefined,
  query: AuditQuery,
  earliest = 0,
) {
  const { since, until, limit, cursor, ...wanted } = query;

  return readJournal(
    broker,
    {
      pk: TRAIL,
      from: idPrefixAt(Math.max(earliest, since ? Date.parse(since) : 0)),
      to: until && idPrefixAt(Date.parse(until)),
    },
    { limit, cursor },
    (record: AuditRecord) => {
      const fields: Record<string, unknown> = {
        ...record,
        destination: record.resource?.destination,
      };
      const isWanted = Object.entries({ ...wanted, bus }).every(
        ([name, value]) => value === undefined || fields[name] === value,
      );
      return isWanted ? record : undefined;
    },
  );
}
