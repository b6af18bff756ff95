import { randomUUID } from 'node:crypto';
import { newIncarnation } from '../../access/incarnations.ts';
import type { UserRecord } from '../../access/users.ts';
import {
  checkAuditorsChange,
  readUser,
  requireUser,
  startsWithRecord,
  USERS,
  userWrite,
} from '../../access/users.ts';
import type { UserSettings, UserView } from '../../api/schemas/access.ts';
import {
  ADMINISTRATORS,
  AUDIT_ADMINISTRATORS,
  type Caller,
  isReservedUser,
} from '../../api/values/callers.ts';
import { isSystemName } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { reviseAccess } from '../../catalog/deployment.ts';
import { BrokerError, quoted } from '../../errors.ts';
import {
  applyEdit,
  checkPreconditions,
  type Edit,
  etagOf,
  type Versioned,
} from '../../records/edits.ts';
import { readPage } from '../../records/pages.ts';
import type { Paging } from '../../validation/paging.ts';

export const versioned = ({ name, uuid, settings }: UserRecord): Versioned<UserView> => ({
  view: { name, description: '', groups: [], ...settings },
  etag: etagOf(uuid, settings),
});

export const showUser = async (broker: Broker, name: string) =>
  versioned(await requireUser(broker, name));

export async function listUsers(broker: Broker, paging: Paging) {
  const { records, cursor } = await readPage<UserRecord>(broker.catalog, USERS, paging);
  return { users: records.map((user) => versioned(user).view), cursor };
}

export function saveUser(broker: Broker, caller: Caller, name: string, edit: Edit<UserSettings>) {
  if (isReservedUser(name)) {
    throw new BrokerError(
      'InvalidRequest',
      `${quoted(name)} is the broker's own user. Choose another name.`,
    );
  }
  const builtIn = [ADMINISTRATORS, AUDIT_ADMINISTRATORS];
  const unknown = edit.settings.groups?.find(
    (group) => isSystemName(group) && !builtIn.includes(group),
  );
  if (unknown)
    throw new BrokerError(
      'InvalidRequest',
      `groups: Of the built-in ones, a user can be put in ${builtIn.join(' or ')}.`,
    );
  return reviseAccess(broker, async (writes) => {
    const before = edit.merge
      ? await requireUser(broker, name)
      : (await readUser(broker, name))?.value;
    checkPreconditions(edit, before && versioned(before).etag, `The user ${quoted(name)}`);
    const after = {
      name,
      uuid: randomUUID(),
      createdAt: broker.clock.now(),
      keys: [],
      ...before,
      settings: applyEdit(before?.settings, edit),
    };
    await checkAuditorsChange(broker, caller, before ?? after, after);
    writes.push(userWrite(after));
    if (!before && startsWithRecord(broker)) writes.push(newIncarnation(name));
    return { ...versioned(after), created: !before };
  });
}
