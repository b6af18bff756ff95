import type { Grant } from '../../shared/api/schemas/access.ts';
import { isSystemName } from '../../shared/api/values/names.ts';
import { isGeneric, matchesProfile, profileOf, rankOf } from '../../shared/api/values/profiles.ts';
import { grouped } from '../../shared/collections.ts';
import { type Grantee, granteeKey, userOf } from '../common/grants.ts';
import type { CommandReport } from '../common/report.ts';
import type { QueueManager } from './manager.ts';
import { asPattern, prefixOf, type RecordEdit } from './profiles.ts';

// A record becomes ordinary grants where it can. One that must override a wider record, or that has
// no role, also gets a profile with the role none. So a later script finds every record again.

const marker = (grantee: Grantee, destination: string): Grant => ({
  ...grantee,
  role: 'none',
  destination,
  profile: true,
});

/** It may be wrong only towards yes, which costs a grant that changes nothing. */
function mayOverlap(wide: string, narrow: string): boolean {
  if (!isGeneric(narrow)) return matchesProfile(wide, narrow);
  const [a, b] = [prefixOf(wide), prefixOf(narrow)];
  return a.startsWith(b) || b.startsWith(a);
}

export class QueueProfiles {
  readonly #manager: QueueManager;
  /** By grantee, the profiles that the script has set. */
  readonly #named = new Map<string, Map<string, CommandReport>>();

  constructor(manager: QueueManager) {
    this.#manager = manager;
  }

  edit(grantee: Grantee, profile: string, { verb, roles }: RecordEdit, report: CommandReport) {
    const manager = this.#manager;
    const pattern = asPattern(profile);
    const asProfile = { destination: profile, profile: true } as const;
    const scopes = pattern === undefined ? [asProfile] : [{ destination: pattern }, asProfile];
    // `A.**` covers the queue `A`, which the pattern does not.
    const needsProfile = profile.endsWith('.**') && manager.find(profile.slice(0, -3));
    for (const role of roles) {
      if (verb === 'add')
        manager.grants.add({ ...grantee, role, ...(needsProfile ? asProfile : scopes[0]) });
      else for (const scope of scopes) manager.grants.remove({ ...grantee, role, ...scope });
    }
    const named = this.#namedFor(grantee, report);
    if (verb !== 'delete') named.set(profile, report);
    else {
      named.delete(profile);
      manager.grants.remove(marker(grantee, profile));
    }
  }

  #namedFor(grantee: Grantee, report: CommandReport) {
    const known = this.#named.get(granteeKey(grantee));
    if (known) return known;
    const named = new Map<string, CommandReport>();
    this.#named.set(granteeKey(grantee), named);
    this.#manager.later(report, 'PROFILE', () => this.#markOverrides(grantee, named, report));
    return named;
  }

  /** Two records that the script has not named stay as they were to each other. */
  #markOverrides(grantee: Grantee, named: Map<string, CommandReport>, first: CommandReport): void {
    const { grants, session, spaceName } = this.#manager;
    const isOnQueues = ({ role, destination, subscription, topic }: Grant) =>
      destination !== undefined &&
      destination !== spaceName &&
      !isSystemName(destination) &&
      role !== 'none' &&
      (subscription ?? topic) === undefined;
    const records = grouped(grants.grantedTo(grantee).filter(isOnQueues), profileOf);
    const generic = [...records].filter(([profile]) => isGeneric(profile));
    for (const profile of new Set([...named.keys(), ...records.keys()])) {
      const own: Grant[] = records.get(profile) ?? [];
      const isLacking = ({ role }: Grant) => !own.some((grant) => grant.role === role);
      const overrides = generic.some(
        ([wide, granted]) =>
          (named.has(profile) || named.has(wide)) &&
          granted.some(isLacking) &&
          mayOverlap(wide, profile) &&
          rankOf(profile) < rankOf(wide),
      );
      if (own.length === 0 || (overrides && !own.some((grant) => grant.profile))) {
        const report = named.get(profile) ?? first;
        if (grantee.user) userOf(session, grantee.user, report);
        grants.add(marker(grantee, profile));
      } else if (named.has(profile)) grants.remove(marker(grantee, profile));
    }
  }
}
