import type { Grant, GrantView } from '../api/schemas/access.ts';
import {
  ADMINISTRATORS,
  ANONYMOUS,
  AUDIT_ADMINISTRATORS,
  type Caller,
  identityOf,
  isReservedUser,
  principalOf,
  SUBSCRIPTION_OWNER,
} from '../api/values/callers.ts';
import { isWildcard } from '../api/values/name-patterns.ts';
import { isSystemName } from '../api/values/names.ts';
import { isGeneric, matchesGrant, prevailing } from '../api/values/profiles.ts';
import type { Role } from '../api/values/role-names.ts';
import type { Broker } from '../broker.ts';
import type { BusRecord } from '../catalog/buses.ts';
import { deploymentOf } from '../catalog/deployment.ts';
import { grouped } from '../collections.ts';
import { digest } from '../digest.ts';
import type { Key } from '../ports/store.ts';
import { stamped } from '../records/cache.ts';
import { readDocument } from '../records/documents.ts';
import { type Membership, membershipOf } from './users.ts';

/** All the grants to one user or group on a bus are one item. */
export const granteeDigest = ({ user, group }: Pick<Grant, 'user' | 'group'>) =>
  digest(JSON.stringify([user, group]), 20);

export const grantsOf = ({ uuid }: BusRecord) => `grants#${uuid}`;

export const readGrants = ({ catalog }: Broker, bus: BusRecord, grantee: string) =>
  readDocument<GrantView[]>(catalog, { pk: grantsOf(bus), sk: grantee });

/** The grants that a user had when it was deleted. Only its subscriptions go on using them. */
export const formerGrantsKey = ({ uuid }: BusRecord, caller: Caller): Key => ({
  pk: `formerGrants#${uuid}`,
  sk: identityOf(caller),
});

/** What the bus's defaults, and patterns, may cover. */
interface Reach {
  defaults?: boolean;
  patterns?: boolean;
}

/** All that one caller has been granted on one bus. */
export class Rights {
  readonly user: string;
  readonly identity: string;
  readonly groups: string[];
  readonly isDeleted: boolean;
  readonly since: number;
  /** Roles with no destination: on the bus itself, or as its defaults. */
  readonly #onBus = new Set<Grant['role']>();
  readonly #byName: Map<string | undefined, Grant[]>;
  readonly #patterns: Grant[];

  constructor(caller: Caller, { groups, isDeleted, since }: Membership, grants: Grant[]) {
    this.since = since;
    this.user = caller.user;
    this.identity = identityOf(caller);
    this.isDeleted = isDeleted;
    this.groups = groups;
    this.#byName = grouped(grants, ({ destination }) => destination);
    this.#patterns = grants.filter(({ destination = '', profile }) =>
      profile ? isGeneric(destination) : destination.split('.').some(isWildcard),
    );
    for (const { role } of this.#byName.get(undefined) ?? []) this.#onBus.add(role);
    if (groups.includes(ADMINISTRATORS)) this.#onBus.add('admin');
    if (groups.includes(AUDIT_ADMINISTRATORS)) this.#onBus.add('auditAdmin');
    if (this.#onBus.has('admin') || this.#onBus.has('auditAdmin')) this.#onBus.add('connector');
  }

  onBus(role: Role): boolean {
    return this.#onBus.has(role);
  }

  /** Whether it has the role on anything at all. */
  anywhere(role: Role): boolean {
    return [...this.#byName.values()].some((grants) => grants.some((grant) => grant.role === role));
  }

  /** To administer a destination is to have every role on it. */
  onName(
    role: Role,
    name: string,
    { defaults = true, patterns = true }: Reach = {},
    subscription?: string,
  ): boolean {
    if (this.onBus('admin')) return true;
    if (!this.onBus('connector')) return false;
    if (defaults && subscription === undefined && !isSystemName(name) && this.onBus(role))
      return true;
    return this.#covering(name, patterns).some(
      (grant) =>
        grant.topic === undefined &&
        grant.subscription === subscription &&
        [role, 'admin'].includes(grant.role),
    );
  }

  /** The topics of a topic space on which it has the role itself, not by inheritance. */
  topicsOf(role: Role, space: string): Set<string> {
    return new Set(
      this.#covering(space, true).flatMap((grant) =>
        grant.role === role ? (grant.topic ?? []) : [],
      ),
    );
  }

  #covering(name: string, patterns: boolean): Grant[] {
    const matching =
      patterns && !isSystemName(name)
        ? this.#patterns.filter((grant) => matchesGrant(grant, name))
        : [];
    return prevailing([...(this.#byName.get(name) ?? []), ...matching]);
  }
}

/** Without a bus, only what the caller is in the whole deployment. Warm, this reads nothing. */
export async function rightsOf(broker: Broker, caller: Caller, bus?: BusRecord): Promise<Rights> {
  const { stamp } = await deploymentOf(broker);
  const version = `${bus?.uuid}/${bus?.grantsStamp}`;
  return stamped(broker, `${stamp}/${version}/${principalOf(caller)}`, async () => {
    const { user, claimed } = caller;
    const membership = await membershipOf(broker, caller);
    const isAskable =
      bus?.grantsStamp !== undefined && (user === ANONYMOUS || !isReservedUser(user));
    if (!isAskable) return new Rights(caller, membership, []);
    const read = (grantee: string) =>
      stamped(
        broker,
        `${version}/${grantee}`,
        async () => (await readGrants(broker, bus, grantee))?.value ?? [],
      );
    const [own = [], ...ofGroups] = await Promise.all([
      membership.isDeleted ? [] : read(granteeDigest({ user })),
      ...membership.groups.map((group) => read(granteeDigest({ group }))),
    ]);
    // A deletion takes the grants first, and the user afterwards.
    const former =
      own.length === 0 && claimed?.includes(SUBSCRIPTION_OWNER)
        ? await readDocument<Grant[]>(broker.catalog, formerGrantsKey(bus, caller))
        : undefined;
    return new Rights(caller, membership, [former?.value ?? own, ...ofGroups].flat());
  });
}
