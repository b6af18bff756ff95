import { isGeneric, rankOf } from '../../shared/api/values/profiles.ts';
import type { Role } from '../../shared/api/values/role-names.ts';
import { type Grantee, granteeKey } from '../common/grants.ts';
import { profileSearch, type RecordEdit } from './profiles.ts';

/** The roles that each profile gives. */
type Records = Map<string, Set<Role>>;

const deciding = (records: Records) =>
  [...records.keys()].sort((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1))[0];

const rolesBy = (records: Records) => [...(records.get(deciding(records) ?? '') ?? [])];

/** The profiles of objects that only the script knows, so that the most specific must be chosen here. */
export class ObjectProfiles {
  readonly #search: (profile: string) => string[];
  /** By grantee, and then by object. */
  readonly #records = new Map<string, Map<string, Records>>();

  constructor(objects: Iterable<string>) {
    this.#search = profileSearch(objects);
  }

  coveredBy(profile: string): string[] {
    return isGeneric(profile) ? this.#search(profile) : [profile];
  }

  /** Returns the roles that the edit has settled, on each object. */
  edit(grantee: Grantee, profile: string, { verb, roles }: RecordEdit) {
    const byObject = this.#records.get(granteeKey(grantee)) ?? new Map<string, Records>();
    this.#records.set(granteeKey(grantee), byObject);
    return this.coveredBy(profile).flatMap((object) => {
      const records: Records = byObject.get(object) ?? new Map();
      const before = rolesBy(records);
      const own = records.get(profile) ?? new Set();
      byObject.set(object, records.set(profile, own));
      const decides = deciding(records) === profile;
      for (const role of roles) own[verb === 'add' ? 'add' : 'delete'](role);
      if (verb === 'delete') records.delete(profile);
      if (!decides) return [];
      const after = rolesBy(records);
      const settled = new Set([...before, ...after, ...roles]);
      return [...settled].map((role) => ({ object, role, isGranted: after.includes(role) }));
    });
  }

  holdsAnywhere(grantee: Grantee, role: Role): boolean {
    const all = this.#records.get(granteeKey(grantee))?.values() ?? [];
    return [...all].some((records) => rolesBy(records).includes(role));
  }
}
