/** As `Map.groupBy`, which Node 20 lacks. */
export function grouped<T, Key>(
  items: Iterable<T>,
  keyOf: (item: T) => Key,
): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The names of the fields in which two views differ. */
export function differences(before: object, after: object): string[] {
  const json = (view: object, name: string) =>
    JSON.stringify((view as Record<string, unknown>)[name]);
  return Object.keys({ ...before, ...after }).filter(
    (name) => json(before, name) !== json(after, name),
  );
}

export function picked<T extends object, Name extends keyof T>(from: T, names: readonly Name[]) {
  const some = {} as Pick<T, Name>;
  for (const name of names) if (name in from) some[name] = from[name];
  return some;
}
