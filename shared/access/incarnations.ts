import { type Caller, isReservedUser } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { deploymentOf } from '../catalog/deployment.ts';
import type { Key, Write } from '../ports/store.ts';
import { stamped } from '../records/cache.ts';
import { documentItem, readDocument } from '../records/documents.ts';
import { randomToken } from '../records/ids.ts';

// An incarnation tells the users of one name apart. It is kept apart from the user's record, since
// with IAM or tokens a user needs none. A name that has no incarnation stored has the empty one.

const keyOf = (user: string): Key => ({ pk: 'incarnations', sk: user });

/** From this write on, whoever has the name is another user. */
export const newIncarnation = (user: string): Write => ({
  put: documentItem(keyOf(user), randomToken()),
});

/** The user who has this name now. */
export async function currentUser(broker: Broker, user: string): Promise<Caller> {
  if (isReservedUser(user)) return { user };
  const { stamp } = await deploymentOf(broker);
  return stamped(broker, `${stamp}/incarnation/${user}`, async () => ({
    user,
    incarnation: (await readDocument<string>(broker.catalog, keyOf(user)))?.value,
  }));
}
