import * as z from 'zod/mini';
import { memoized } from './memoized.ts';

export interface Schema {
  $ref?: string;
  description?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
  required?: string[];
  [keyword: string]: unknown;
}

const converter = (io: 'input' | 'output') =>
  memoized((schema: z.ZodMiniType) => {
    const { $schema, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
    return rest as Schema;
  });

export const inputSchema = converter('input');
export const outputSchema = converter('output');

/** The alternatives of a union, apart from null. */
export const formsOf = ({ anyOf, oneOf }: Schema) =>
  (anyOf ?? oneOf ?? []).filter(({ type }) => type !== 'null');

/** What tells an alternative from the others: its JSON type, or else the first value of its `type` field. */
function kindOf({ type, properties }: Schema, forms: Schema[]): string {
  const isAlone = forms.filter((form) => form.type === type).length < 2;
  return String(isAlone ? type : (properties?.type?.const ?? properties?.type?.enum?.[0]));
}

/**
 * A copy with each schema directly inside it replaced. `step` leads to that one: a field's name,
 * `value` in a map, or its kind in a union. It is empty for a list's item, and for a lone alternative.
 */
export function mapParts(schema: Schema, map: (part: Schema, step: string) => Schema): Schema {
  const { properties, items, additionalProperties, anyOf, oneOf, allOf } = schema;
  const forms = formsOf(schema);
  const mapForm = (form: Schema) => map(form, forms.length > 1 ? kindOf(form, forms) : '');
  return {
    ...schema,
    ...(properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, field]) => [name, map(field, name)]),
      ),
    }),
    ...(items && { items: map(items, '') }),
    ...(additionalProperties && { additionalProperties: map(additionalProperties, 'value') }),
    ...(anyOf && { anyOf: anyOf.map(mapForm) }),
    ...(allOf && { allOf: allOf.map(mapForm) }),
    ...(oneOf && { oneOf: oneOf.map(mapForm) }),
  };
}
