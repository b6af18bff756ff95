/**
 * The same table with some names moved to its end. Fields otherwise come in the order of their descriptors. That
 * order must hold among the settings that exist: callers see it in views, and an ETag is a digest of the stored JSON,
 * whose keys follow the edit's schema. A new setting can go anywhere.
 */
export function lastly<T extends object>(table: T, names: readonly (keyof T)[]): T {
  const rank = ([name]: [string, unknown]) => names.indexOf(name as keyof T);
  return Object.fromEntries(Object.entries(table).sort((a, b) => rank(a) - rank(b))) as T;
}
