import { differences } from '../collections.ts';
import { digest } from '../digest.ts';
import type { AuditDetails } from './operation.ts';

// What an audit record says of each kind of change.

const SECRETS = ['secret', 'key', 'apiKey'];
const LARGEST_VALUE = 8 * 1024;

/** A view as the trail keeps it. */
function kept(view: object, names = Object.keys(view)): Record<string, unknown> {
  const entries = names
    .filter((name) => !SECRETS.includes(name) && name !== 'sources' && name !== 'overrides')
    .map((name) => {
      const value = (view as Record<string, unknown>)[name];
      // A URL's query is where a token would be.
      if (name === 'address' && typeof value === 'string')
        return [name, value.replace(/\?.*/, '?…')];
      const json = JSON.stringify(value ?? null);
      return [
        name,
        json.length > LARGEST_VALUE
          ? `${json.length} characters, SHA-256 ${digest(json, 64)}`
          : (value ?? null),
      ];
    });
  return Object.fromEntries(entries);
}

/** For what is created or changed, and answers with its view. */
export function ofChange(input: object, after: object, before: object | undefined): AuditDetails {
  if (!before) return { after: kept(after) };
  const names = differences(before, after);
  const replaced = SECRETS.filter((name) => name in input).map((name) => [name, 'replaced']);
  return {
    before: kept(before, names),
    after: { ...kept(after, names), ...Object.fromEntries(replaced) },
  };
}

export const ofDeletion = (input: object, view: object): AuditDetails => ({
  before: kept(view),
  criteria: Object.keys(input).length > 0 ? kept(input) : undefined,
});

/** For what acts on many things, and answers with their number. */
export function ofCount(input: object, { count }: { count: number }): AuditDetails {
  const { cursor, ...criteria } = input as { cursor?: string };
  return { criteria: kept(criteria), count };
}
