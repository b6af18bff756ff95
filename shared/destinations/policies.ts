import type { BusRecord, Part } from '../buses/catalog.ts';
import type { QueueSettings } from './schemas.ts';

/** Settings for every destination whose name matches a pattern, which is the policy's own name. */
export type Policy = Part<Partial<QueueSettings> & { autoCreate?: boolean }>;

/** Elements are separated by dots: `*` is any one of them, and a final `>` is one or more. */
export function matchesPattern(pattern: string, name: string): boolean {
  const wanted = pattern.split('.');
  const elements = name.split('.');
  const isOpen = wanted.at(-1) === '>';
  if (isOpen ? elements.length < wanted.length : elements.length !== wanted.length) return false;
  return wanted.every((element, index) => isWildcard(element) || element === elements[index]);
}

export const isWildcard = (element: string) => element === '*' || element === '>';

/** Longest pattern first. */
export function matchingPolicies(bus: BusRecord, name: string): Policy[] {
  return bus.policies
    .filter((policy) => matchesPattern(policy.name, name))
    .sort((a, b) => b.name.length - a.name.length);
}
