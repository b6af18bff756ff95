import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import type {
  Attributes,
  Condition,
  Item,
  Key,
  Range,
  Update,
  Value,
  Write,
} from '../../ports/store.ts';

type DynamoItem = Record<string, AttributeValue>;

function toAttribute(value: Value): AttributeValue {
  if (typeof value === 'string') return { S: value };
  if (typeof value === 'number') return { N: String(value) };
  return value instanceof Uint8Array ? { B: value } : { NS: [...value].map(String) };
}

function toDynamoItem(attributes: Attributes): DynamoItem {
  const item: DynamoItem = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) item[name] = toAttribute(value);
  }
  return item;
}

export const toDynamoKey = ({ pk, sk }: Key): DynamoItem => ({ pk: { S: pk }, sk: { S: sk } });

export function fromDynamoItem(stored: DynamoItem | undefined): Item | undefined {
  if (!stored?.pk) return undefined;
  const item: Attributes = {};
  for (const [name, { S, N, B, NS }] of Object.entries(stored)) {
    item[name] = S ?? B ?? (NS ? new Set(NS.map(Number)) : Number(N));
  }
  return item as Item;
}

/** Every name and value goes through a placeholder, so none is ever read as syntax. */
class Placeholders {
  readonly #names = new Map<string, string>();
  readonly #values: [string, AttributeValue][] = [];

  name(name: string): string {
    const placeholder = this.#names.get(name) ?? `#n${this.#names.size}`;
    this.#names.set(name, placeholder);
    return placeholder;
  }

  value(value: Value): string {
    const placeholder = `:v${this.#values.length}`;
    this.#values.push([placeholder, toAttribute(value)]);
    return placeholder;
  }

  /** DynamoDB refuses an empty map. */
  get parameters() {
    const names = [...this.#names].map(([name, placeholder]) => [placeholder, name] as const);
    return {
      ExpressionAttributeNames: names.length > 0 ? Object.fromEntries(names) : undefined,
      ExpressionAttributeValues:
        this.#values.length > 0 ? Object.fromEntries(this.#values) : undefined,
    };
  }
}

function conditionText(condition: Condition, p: Placeholders): string {
  const name = p.name(condition[0]);
  switch (condition[1]) {
    case 'present':
      return `attribute_exists(${name})`;
    case 'absent':
      return `attribute_not_exists(${name})`;
    case 'equals':
      return `${name} = ${p.value(condition[2])}`;
    case 'above':
      return `${name} > ${p.value(condition[2])}`;
    case 'absentOrAtMost':
      return `(attribute_not_exists(${name}) OR ${name} <= ${p.value(condition[2])})`;
    case 'includes':
      return condition[2].map((member) => `contains(${name}, ${p.value(member)})`).join(' AND ');
  }
}

function updateText(
  { set = {}, copy = {}, add = {}, subtract = {}, remove = [] }: Update,
  p: Placeholders,
) {
  const pairs = (values: Attributes, separator: string) =>
    Object.entries(values).flatMap(([name, value]) =>
      value === undefined ? [] : p.name(name) + separator + p.value(value),
    );
  const copies = Object.entries(copy).map(([to, from]) => `${p.name(to)} = ${p.name(from)}`);
  const clauses = {
    SET: [...copies, ...pairs(set, ' = ')],
    ADD: pairs(add, ' '),
    DELETE: pairs(subtract, ' '),
    REMOVE: remove.map((name) => p.name(name)),
  };
  return Object.entries(clauses)
    .flatMap(([verb, parts]) => (parts.length > 0 ? `${verb} ${parts.join(', ')}` : []))
    .join(' ');
}

/** In the shape of one action of a transaction, which is also that of a call of its own. */
export function toAction(TableName: string, write: Write) {
  const p = new Placeholders();
  const ConditionExpression = write.if?.map((c) => conditionText(c, p)).join(' AND ') || undefined;
  const common = () => ({ TableName, ConditionExpression, ...p.parameters });
  if ('put' in write) return { Put: { Item: toDynamoItem(write.put), ...common() } };
  if ('delete' in write) return { Delete: { Key: toDynamoKey(write.delete), ...common() } };
  const UpdateExpression = updateText(write, p);
  return { Update: { Key: toDynamoKey(write.update), UpdateExpression, ...common() } };
}

export function toQuery(TableName: string, { pk, from, to, after, reverse, eventual }: Range) {
  const p = new Placeholders();
  const terms = [`${p.name('pk')} = ${p.value(pk)}`];
  // A key cannot be empty, and an empty lower bound is no bound.
  if (from && to) terms.push(`${p.name('sk')} BETWEEN ${p.value(from)} AND ${p.value(to)}`);
  else if (from) terms.push(`${p.name('sk')} >= ${p.value(from)}`);
  else if (to) terms.push(`${p.name('sk')} <= ${p.value(to)}`);
  return {
    TableName,
    KeyConditionExpression: terms.join(' AND '),
    ExclusiveStartKey: after ? toDynamoKey({ pk, sk: after }) : undefined,
    ScanIndexForward: !reverse,
    ConsistentRead: !eventual,
    ...p.parameters,
  };
}
