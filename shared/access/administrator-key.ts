import { FIRST_ADMINISTRATOR } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { reviseAccess } from '../catalog/deployment.ts';
import { invalid, quoted } from '../errors.ts';
import type { Key } from '../ports/store.ts';
import { documentItem, readDocument } from '../records/documents.ts';
import { endedKeyAt, endKey, type KeyRecord, keyAt, recordOf } from './key-records.ts';

// The first administrator has at most two keys: one that the operator gives, and one that the embedded
// server keeps in its folder. So a start without the given key ends nothing, and locks nobody out.

export type KeySource = 'given' | 'folder';

/** Each holds where its key's record is. */
const SLOTS: Record<KeySource, Key> = {
  given: { pk: 'deployment', sk: 'administratorKey' },
  folder: { pk: 'deployment', sk: 'folderKey' },
};

const REMEDY = {
  given:
    'Give a new random one: in BUSWAY_API_KEY, or on AWS in the secret. Without that variable, a server uses admin.key in its data folder.',
  folder: 'Delete admin.key, and start again.',
};

async function readSlots({ catalog }: Broker) {
  const read = async (slot: Key) => (await readDocument<Key>(catalog, slot))?.value.pk;
  return { given: await read(SLOTS.given), folder: await read(SLOTS.folder) };
}

const holderAt = async ({ catalog }: Broker, record: string) =>
  (await readDocument<KeyRecord>(catalog, keyAt(record)))?.value.user;

/** Whether a key that was left in the folder is still to be used. It may have been replaced since. */
export async function isStillInUse(broker: Broker, key: string): Promise<boolean> {
  const { given, folder } = await readSlots(broker);
  return !(given ?? folder) || (await holderAt(broker, recordOf(key))) === FIRST_ADMINISTRATOR;
}

/** A given key replaces all others, and a folder's the last of its kind. Returns whether one was replaced. */
export async function installAdministratorKey(
  broker: Broker,
  key: string,
  source: KeySource,
): Promise<boolean> {
  const refusal = (fault: string) => invalid(`The administrator's key ${fault}. ${REMEDY[source]}`);
  if (!/^[!-~]+$/.test(key)) throw refusal('must be printable ASCII, without spaces');
  const record = recordOf(key);
  async function plan() {
    const [slots, holder] = [await readSlots(broker), await holderAt(broker, record)];
    if (holder !== undefined && holder !== FIRST_ADMINISTRATOR)
      throw refusal(`cannot be that of the user ${quoted(holder)}`);
    if (await broker.catalog.get(endedKeyAt(record)))
      throw refusal('cannot be one that has been replaced or revoked');
    const other = source === 'given' ? 'folder' : 'given';
    const clearsOther = slots[other] === record || (source === 'given' && slots.folder);
    const replaced = [slots[source], clearsOther ? slots[other] : undefined];
    return {
      isDone: holder && slots[source] === record && !clearsOther,
      cleared: clearsOther ? [SLOTS[other]] : [],
      ended: replaced.flatMap((one) => (one && one !== record ? one : [])),
    };
  }
  if ((await plan()).isDone) return false;
  return reviseAccess(broker, async (writes) => {
    const { cleared, ended } = await plan();
    writes.push(
      { put: documentItem(SLOTS[source], keyAt(record)) },
      { put: documentItem(keyAt(record), { user: FIRST_ADMINISTRATOR } satisfies KeyRecord) },
      ...cleared.map((slot) => ({ delete: slot })),
      ...ended.flatMap(endKey),
    );
    return ended.length > 0;
  });
}
