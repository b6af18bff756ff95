import type { KeyView, UserSettings } from '../api/schemas/access.ts';
import {
  ADMINISTRATORS,
  ALL_AUTHENTICATED,
  ANONYMOUS,
  AUDIT_ADMINISTRATORS,
  type Caller,
  identityOf,
  isFixedAdministrator,
  isReservedUser,
  MARK,
  SUBSCRIPTION_OWNER,
} from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { BrokerError, quoted } from '../errors.ts';
import type { Key, Write } from '../ports/store.ts';
import { documentItem, readDocument } from '../records/documents.ts';
import { readPage } from '../records/pages.ts';
import { suggesting } from '../validation/nearest.ts';
import { currentUser } from './incarnations.ts';

export interface UserRecord {
  name: string;
  uuid: string;
  createdAt: number;
  settings: UserSettings;
  /** `record` is the partition key under which each is found. */
  keys: (KeyView & { record: string })[];
}

export const USERS = 'users';

export const userKey = (name: string): Key => ({ pk: USERS, sk: name });

export const readUser = ({ catalog }: Broker, name: string) =>
  readDocument<UserRecord>(catalog, userKey(name));

export const userWrite = (user: UserRecord): Write => ({
  put: documentItem(userKey(user.name), user),
});

export async function requireUser(broker: Broker, name: string): Promise<UserRecord> {
  const read = await readUser(broker, name);
  if (read) return read.value;
  const { records } = await readPage<UserRecord>(broker.catalog, USERS, { limit: 1000 });
  const names = records.map((user) => user.name);
  throw new BrokerError(
    'UserNotFound',
    suggesting(`No user is named ${quoted(name)}.`, name, names, 'Create it first.'),
  );
}

/** With IAM or tokens, a user is there before its record. */
export const startsWithRecord = ({ authentication }: Broker) => authentication.method === 'apiKey';

/** The groups that a user was in when it was deleted. */
export const formerGroupsKey = (caller: Caller): Key => ({
  pk: 'formerGroups',
  sk: identityOf(caller),
});

export interface Membership {
  groups: string[];
  /** Whether the user has been deleted, so that the record and the grants of its name are not its own. */
  isDeleted: boolean;
  /** For a user without an incarnation, when it was created. What is older was an earlier user's. */
  since: number;
}

export async function membershipOf(broker: Broker, caller: Caller): Promise<Membership> {
  const { user, incarnation, claimed = [] } = caller;
  if (user === ANONYMOUS) return { groups: claimed, isDeleted: false, since: 0 };
  const isDeleted = (await currentUser(broker, user)).incarnation !== incarnation;
  const record = isDeleted || isReservedUser(user) ? undefined : await readUser(broker, user);
  const former =
    isDeleted && claimed.includes(SUBSCRIPTION_OWNER)
      ? await readDocument<string[]>(broker.catalog, formerGroupsKey(caller))
      : undefined;
  const isFixed = isReservedUser(user) || isFixedAdministrator(broker.authentication, user);
  const groups = new Set([
    ...(isFixed ? [ADMINISTRATORS, AUDIT_ADMINISTRATORS] : []),
    ...(record?.value.settings.groups ?? former?.value ?? []),
    ...claimed.filter((claim) => !claim.startsWith(MARK)),
    ALL_AUTHENTICATED,
  ]);
  const isDated = record && !incarnation && startsWithRecord(broker);
  return { groups: [...groups], isDeleted, since: isDated ? record.value.createdAt : 0 };
}

/** Whoever could change an audit administrator, or make its keys, would be one. */
export async function checkAuditorsChange(
  broker: Broker,
  caller: Caller,
  ...users: UserRecord[]
): Promise<void> {
  const isAuditor = ({ name, settings }: UserRecord) =>
    settings.groups?.includes(AUDIT_ADMINISTRATORS) ||
    isFixedAdministrator(broker.authentication, name);
  if (
    !users.some(isAuditor) ||
    (await membershipOf(broker, caller)).groups.includes(AUDIT_ADMINISTRATORS)
  )
    return;
  throw new BrokerError(
    'Forbidden',
    `Only a member of ${AUDIT_ADMINISTRATORS} can change another, or its keys.`,
  );
}
