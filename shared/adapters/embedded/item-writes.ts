import {
  type Attributes,
  type Condition,
  type Item,
  type Key,
  newAttributes,
  type Write,
} from '../../ports/store.ts';

// What DynamoDB's conditions and updates do, for a store that has none.

function holds(item: Item | undefined, condition: Condition): boolean {
  const value = item?.[condition[0]];
  switch (condition[1]) {
    case 'present':
      return value !== undefined;
    case 'absent':
      return value === undefined;
    case 'above':
      return typeof value === 'number' && value > condition[2];
    case 'absentOrAtMost':
      return value === undefined || (typeof value === 'number' && value <= condition[2]);
    case 'includes':
      return value instanceof Set && condition[2].every((member) => value.has(member));
    case 'equals': {
      const wanted = condition[2];
      if (typeof wanted !== 'object') return value === wanted;
      return (
        value instanceof Set && value.size === wanted.size && [...wanted].every((m) => value.has(m))
      );
    }
  }
}

export const isAllowed = (write: Write, current: Item | undefined) =>
  write.if?.every((condition) => holds(current, condition)) ?? true;

function merged(...parts: (Attributes | Key | undefined)[]): Item {
  const item = newAttributes();
  for (const part of parts as Attributes[])
    for (const name in part) if (part[name] !== undefined) item[name] = part[name];
  return item as Item;
}

/** The item after the write; undefined after a delete. */
export function applied(write: Write, current: Item | undefined): Item | undefined {
  if ('put' in write) return merged(write.put);
  if ('delete' in write) return undefined;
  const { update: key, set, copy = {}, add = {}, subtract = {}, remove = [] } = write;
  const item = merged(current, key, set);
  for (const to in copy) item[to] = current?.[copy[to] as string];
  for (const [name, amount] of Object.entries(add)) item[name] = Number(item[name] ?? 0) + amount;
  for (const [name, members] of Object.entries(subtract)) {
    const left = [...((item[name] as Set<number> | undefined) ?? [])].filter(
      (m) => !members.has(m),
    );
    if (left.length > 0) item[name] = new Set(left);
    else delete item[name];
  }
  for (const name of remove) delete item[name];
  return item;
}
