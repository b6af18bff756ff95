import { randomBytes } from 'node:crypto';
import type { KeySettings, KeyView } from '../api/schemas/access.ts';
import type { Caller } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { deploymentOf, reviseAccess } from '../catalog/deployment.ts';
import { BrokerError, quoted } from '../errors.ts';
import { limits } from '../limits.ts';
import { isoTime } from '../ports/clock.ts';
import { stamped } from '../records/cache.ts';
import { documentItem, readDocument } from '../records/documents.ts';
import { applyEdit, type Edit } from '../records/edits.ts';
import { randomToken } from '../records/ids.ts';
import { currentUser } from './incarnations.ts';
import { endKey, type KeyRecord, keyAt, recordOf } from './key-records.ts';
import { checkAuditorsChange, requireUser, type UserRecord, userWrite } from './users.ts';

export const generateKey = () => `bw_${randomBytes(32).toString('base64url')}`;

async function readKey(broker: Broker, record: string) {
  const found = await readDocument<KeyRecord>(broker.catalog, keyAt(record));
  if (!found) return undefined;
  const { user, id = 'first', expiresAt } = found.value;
  const { incarnation } = await currentUser(broker, user);
  return { caller: { user, incarnation, key: { id, record } }, expiresAt };
}

async function holderOf(broker: Broker, record: string): Promise<Caller> {
  const { stamp } = await deploymentOf(broker);
  const found = await stamped(broker, `${stamp}/${record}`, () => readKey(broker, record));
  if (!found) throw new BrokerError('Unauthenticated', 'This API key is not known to the broker.');
  const { caller, expiresAt } = found;
  if (expiresAt && Date.parse(expiresAt) <= broker.clock.now()) {
    throw new BrokerError(
      'Unauthenticated',
      'This API key has expired. An administrator can make another.',
    );
  }
  return caller;
}

export const authenticate = (broker: Broker, key: string) => holderOf(broker, recordOf(key));

/** For a request that waits: its key may be revoked meanwhile. */
export async function checkStillKnown(broker: Broker, { key }: Caller): Promise<void> {
  if (key) await holderOf(broker, key.record);
}

type OwnKey = UserRecord['keys'][number];

const viewOf = ({ record, ...view }: OwnKey): KeyView => view;

export const listKeys = async (broker: Broker, user: string) =>
  (await requireUser(broker, user)).keys.map(viewOf);

function requireKey({ name, keys }: UserRecord, id: string): OwnKey {
  const key = keys.find((one) => one.id === id);
  if (key) return key;
  // What was given may be the key itself, which must not be repeated.
  throw new BrokerError('KeyNotFound', `${quoted(name)} has no key with that id. List its keys.`);
}

export const showKey = async (broker: Broker, user: string, id: string) =>
  viewOf(requireKey(await requireUser(broker, user), id));

/** `revise` returns the key that it has added, changed or taken out. */
function reviseKeys(
  broker: Broker,
  caller: Caller,
  name: string,
  revise: (user: UserRecord) => OwnKey,
) {
  return reviseAccess(broker, async (writes) => {
    const user = await requireUser(broker, name);
    await checkAuditorsChange(broker, caller, user);
    const key = revise(user);
    const { id, expiresAt, record } = key;
    const stored = documentItem(keyAt(record), { user: name, id, expiresAt } satisfies KeyRecord);
    writes.push(userWrite(user), ...(user.keys.includes(key) ? [{ put: stored }] : endKey(record)));
    return viewOf(key);
  });
}

export async function createKey(
  broker: Broker,
  caller: Caller,
  name: string,
  settings: Edit<KeySettings>['settings'],
) {
  const key = generateKey();
  const view = await reviseKeys(broker, caller, name, (user) => {
    if (user.keys.length >= limits.keys) {
      throw new BrokerError(
        'TooLarge',
        `A user has at most ${limits.keys} keys. Revoke one first.`,
      );
    }
    const own = {
      id: randomToken(),
      createdAt: isoTime(broker.clock.now()),
      record: recordOf(key),
    };
    user.keys.push({ ...applyEdit<KeySettings>({}, { settings, merge: false }), ...own });
    return user.keys.at(-1) as OwnKey;
  });
  return { ...view, key };
}

export const modifyKey = (
  broker: Broker,
  caller: Caller,
  name: string,
  id: string,
  settings: Edit<KeySettings>['settings'],
) =>
  reviseKeys(broker, caller, name, (user) => {
    const before = requireKey(user, id);
    const after = applyEdit<OwnKey>(before, { settings, merge: true });
    user.keys = user.keys.map((key) => (key === before ? after : key));
    return after;
  });

export const revokeKey = (broker: Broker, caller: Caller, name: string, id: string) =>
  reviseKeys(broker, caller, name, (user) => {
    const key = requireKey(user, id);
    user.keys = user.keys.filter((other) => other !== key);
    return key;
  });
