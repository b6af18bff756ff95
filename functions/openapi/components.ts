import { forGenerators } from './for-generators.ts';
import { formsOf, mapParts, type Schema } from './json-schema.ts';
import { memoized } from './memoized.ts';
import { CHOSEN_NAMES, capitalized } from './names.ts';

/** Gives what stands for a schema in the document. `position` is a name, and the steps from there. */
export type Refer = (schema: Schema, position: string) => Schema;

interface Use {
  schema: Schema;
  position: string;
  reference: Schema;
}

/** Schemas that say the same are one, whatever each field says of its own use of it. */
const keyOf = memoized(({ description, ...schema }: Schema) => JSON.stringify(schema));

/** A list, or an optional value, shares its position with what it holds. That is what gets the name. */
const isWrapping = (schema: Schema) =>
  schema.items || schema.allOf || schema.type === 'null' || formsOf(schema).length === 1;

/** A generator makes a type of each. */
const needsName = (schema: Schema) =>
  schema.properties || schema.enum || formsOf(schema).length > 1;

const inside = (position: string, step: string) => (step ? `${position}.${step}` : position);

/** By key. A chosen name comes first, and then that of a request or an answer. */
function preferredNames(uses: Use[]): Map<string, string> {
  const chosen = new Map(Object.entries(CHOSEN_NAMES).map(([name, at]) => [at, name]));
  const names = new Map<string, string>();
  function visit(schema: Schema, position: string): Schema {
    const name = isWrapping(schema) ? undefined : chosen.get(position);
    if (name) names.set(keyOf(schema), name);
    return mapParts(schema, (part, step) => visit(part, inside(name ?? position, step)));
  }
  for (const { schema, position } of uses) visit(schema, position);
  for (const { schema, position } of uses) if (needsName(schema)) nameOf(schema, position, names);
  return names;
}

/** Names it after its position, unless it has a name. */
function nameOf(schema: Schema, position: string, names: Map<string, string>): string {
  const key = keyOf(schema);
  const known = names.get(key);
  if (known) return known;
  const plain = position.split('.').map(capitalized).join('');
  const taken = new Set(names.values());
  let name = plain;
  for (let count = 2; taken.has(name); count++) name = plain + count;
  names.set(key, name);
  return name;
}

/** Calls `build`, and returns the named schemas with its result. The references are filled in last. */
export function withNamedSchemas<Built>(build: (refer: Refer) => Built) {
  const uses: Use[] = [];
  const built = build((schema, position) => {
    const reference = {};
    uses.push({ schema: forGenerators(schema), position, reference });
    return reference;
  });
  const names = preferredNames(uses);
  const schemas: Record<string, Schema> = {};

  const withReferences = (schema: Schema, position: string) =>
    mapParts(schema, (part, step) => referenceTo(part, inside(position, step)));

  function referenceTo(schema: Schema, position: string): Schema {
    if (!needsName(schema) && !names.has(keyOf(schema))) return withReferences(schema, position);
    const name = nameOf(schema, position, names);
    const { description, ...own } = schema;
    schemas[name] ??= withReferences(own, name);
    return { description, $ref: `#/components/schemas/${name}` };
  }

  for (const { schema, position, reference } of uses)
    Object.assign(reference, referenceTo(schema, position));
  const sorted = Object.entries(schemas).sort(([a], [b]) => (a < b ? -1 : 1));
  return { ...built, schemas: Object.fromEntries(sorted) };
}
