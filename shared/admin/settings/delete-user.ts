import { currentUser, newIncarnation } from '../../access/incarnations.ts';
import { endKey } from '../../access/key-records.ts';
import { formerGrantsKey, granteeDigest, readGrants } from '../../access/rights.ts';
import { checkAuditorsChange, formerGroupsKey, requireUser, userKey } from '../../access/users.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { allBuses } from '../../catalog/buses.ts';
import { reviseAccess } from '../../catalog/deployment.ts';
import { quoted } from '../../errors.ts';
import { documentItem } from '../../records/documents.ts';
import type { Preconditions } from '../../records/edits.ts';
import { checkPreconditions } from '../../records/edits.ts';
import { reviseGrants } from './grants.ts';
import { versioned } from './users.ts';

/** Takes a user's grants away too, so that a later user of that name starts with nothing. Counts them by bus. */
export async function deleteUser(
  broker: Broker,
  caller: Caller,
  name: string,
  preconditions: Preconditions,
) {
  await removableUser(broker, caller, name, preconditions);
  const user = await currentUser(broker, name);
  const grantee = granteeDigest({ user: name });
  const grants: Record<string, number> = {};
  for await (const bus of allBuses(broker)) {
    const granted = await readGrants(broker, bus, grantee);
    if (!granted) continue;
    await reviseGrants(broker, bus.name, grantee, async (last, home, alongside) => {
      if (last.length > 0) alongside.push({ put: documentItem(formerGrantsKey(home, user), last) });
      return [];
    });
    grants[bus.name] = granted.value.length;
  }
  // Last, so that a deletion that is cut short can be repeated.
  return { view: await removeUser(broker, caller, name, preconditions), grants };
}

async function removableUser(
  broker: Broker,
  caller: Caller,
  name: string,
  preconditions: Preconditions,
) {
  const user = await requireUser(broker, name);
  checkPreconditions(preconditions, versioned(user).etag, `The user ${quoted(name)}`);
  await checkAuditorsChange(broker, caller, user);
  return user;
}

/** Its keys go with it. */
function removeUser(broker: Broker, caller: Caller, name: string, preconditions: Preconditions) {
  return reviseAccess(broker, async (writes) => {
    const user = await removableUser(broker, caller, name, preconditions);
    const former = formerGroupsKey(await currentUser(broker, name));
    writes.push(
      { delete: userKey(name) },
      newIncarnation(name),
      { put: documentItem(former, user.settings.groups ?? []) },
      ...user.keys.flatMap(({ record }) => endKey(record)),
    );
    return versioned(user).view;
  });
}
