import type { Grant } from '../../shared/api/schemas/access.ts';
import { grantBody } from '../../shared/api/schemas/access.ts';
import { isReservedUser } from '../../shared/api/values/callers.ts';
import { quoted } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import { refuse, valid, validName } from './outcomes.ts';
import type { CommandReport } from './report.ts';
import type { Session } from './session.ts';
import { busOf, nameMap } from './session.ts';

export type Grantee = Pick<Grant, 'user' | 'group'>;

/** The broker stores each grant with an id. */
const ID_BYTES = 48;

export const granteeKey = ({ user, group }: Grantee) =>
  user === undefined ? `g${group}` : `u${user}`;
const grantKey = ({ role, destination, profile, subscription, topic }: Grant) =>
  JSON.stringify([role, destination, profile, subscription, topic]);
const bytesOf = (grant: Grant) => Buffer.byteLength(JSON.stringify(grant)) + ID_BYTES;

/** A bus's grants, indexed so that no change searches them. `save` puts them back. */
export class Grants {
  readonly #session: Session;
  readonly #byGrantee = new Map<string, { grants: Map<string, Grant>; bytes: number }>();
  #isChanged = false;

  constructor(session: Session) {
    this.#session = session;
    for (const grant of session.definitions.buses?.[session.bus]?.grants ?? []) this.#put(grant);
  }

  #of(grantee: Grantee) {
    const own = this.#byGrantee.get(granteeKey(grantee)) ?? {
      grants: new Map(),
      bytes: 0,
    };
    this.#byGrantee.set(granteeKey(grantee), own);
    return own;
  }

  #put(grant: Grant): void {
    const own = this.#of(grant);
    own.grants.set(grantKey(grant), grant);
    own.bytes += bytesOf(grant);
  }

  add(grant: Grant): void {
    const own = this.#of(grant);
    if (own.grants.has(grantKey(grant))) return;
    if (own.bytes + bytesOf(grant) > limits.recordBytes)
      refuse(`One user or group has at most ${limits.recordBytes} bytes of grants. Use patterns.`);
    this.#put(valid(grantBody, grant));
    this.#isChanged = true;
  }

  remove(grant: Grant): void {
    const own = this.#of(grant);
    if (!own.grants.delete(grantKey(grant))) return;
    own.bytes -= bytesOf(grant);
    this.#isChanged = true;
  }

  grantedTo(grantee: Grantee): Grant[] {
    return [...this.#of(grantee).grants.values()];
  }

  removeAll(grantee: Grantee): void {
    if (this.#byGrantee.delete(granteeKey(grantee))) this.#isChanged = true;
  }

  save(): void {
    if (!this.#isChanged) return;
    const grants = [...this.#byGrantee.values()].flatMap((own) => [...own.grants.values()]);
    busOf(this.#session, this.#session.bus).grants = grants;
  }
}

/** A user's definition, which is added if need be: the broker refuses a grant to an unknown one. */
export function userOf({ definitions }: Session, name: string, report?: CommandReport) {
  if (isReservedUser(validName(name))) refuse(`The user ${quoted(name)} is the broker's own.`);
  definitions.users ??= nameMap();
  if (!definitions.users[name])
    report?.approximated(undefined, `The user ${quoted(name)} is added. Make a key for it.`);
  definitions.users[name] ??= {};
  return definitions.users[name];
}
