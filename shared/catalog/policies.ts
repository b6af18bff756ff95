import type { QueueSettings } from '../api/schemas/destinations.ts';
import { matchesPattern } from '../api/values/name-patterns.ts';
import type { BusRecord, Part } from './buses.ts';

/** Settings for every destination whose name matches a pattern, which is the policy's own name. */
export type Policy = Part<Partial<QueueSettings> & { autoCreate?: boolean }>;

/** Longest pattern first. */
export function matchingPolicies(bus: BusRecord, name: string): Policy[] {
  return bus.policies
    .filter((policy) => matchesPattern(policy.name, name))
    .sort((a, b) => b.name.length - a.name.length);
}
