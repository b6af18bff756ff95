import { formsOf, mapParts, type Schema } from './json-schema.ts';
import { memoized } from './memoized.ts';

// Each of these says the same in other words, where openapi-generator's Java client goes wrong on zod's.

/** Otherwise it is an `int`, which overflows. */
function markLong(schema: Schema): Schema {
  const isLong = schema.type === 'integer' && Number(schema.maximum) >= 2 ** 31;
  return isLong ? { ...schema, format: 'int64' } : schema;
}

/** An enumeration of one boolean does not compile. */
function excludeOtherBoolean(schema: Schema): Schema {
  const { const: only, ...rest } = schema;
  return typeof only === 'boolean' ? { ...rest, not: { const: !only } } : schema;
}

/** A union cannot have two kinds of string, so "" becomes a length. */
function mergeEmptyString(schema: Schema): Schema {
  const { anyOf: [empty, other] = [], ...rest } = schema;
  if (empty?.const !== '' || !other) return schema;
  const forms = (other.oneOf ?? [other]).map((form) =>
    form.minLength === 1 ? { ...form, minLength: 0 } : form,
  );
  return { ...rest, ...(forms.length > 1 ? { anyOf: forms } : forms[0]) };
}

/** A union that is a list of types would get no name. */
function spellOutTypes(schema: Schema): Schema {
  const { type, ...rest } = schema;
  if (!Array.isArray(type) || type.filter((one) => one !== 'null').length < 2) return schema;
  return { ...rest, anyOf: type.map((one) => ({ type: one })) };
}

/** Jackson takes the first alternative of `anyOf` that it can convert to, so 7 would arrive as "7". */
function makeExclusive(schema: Schema): Schema {
  const { anyOf, ...rest } = schema;
  const types = formsOf(schema).map(({ type }) => (type === 'integer' ? 'number' : type));
  const isExclusive = types.every((type, index) => type && types.indexOf(type) === index);
  return anyOf && types.length > 1 && isExclusive ? { ...rest, oneOf: anyOf } : schema;
}

/** An optional list or map starts empty, and is sent so. Inside `allOf` it starts absent. */
function wrapOptionalCollections(schema: Schema): Schema {
  if (!schema.properties) return schema;
  return mapParts(schema, (field, name) => {
    const { description, ...collection } = field;
    const isCollection = field.items || field.additionalProperties;
    return isCollection && !schema.required?.includes(name)
      ? { description, allOf: [collection] }
      : field;
  });
}

const REWRITES = [
  markLong,
  excludeOtherBoolean,
  mergeEmptyString,
  spellOutTypes,
  makeExclusive,
  wrapOptionalCollections,
];

export const forGenerators: (schema: Schema) => Schema = memoized((schema: Schema) =>
  REWRITES.reduce((last, rewrite) => rewrite(last), mapParts(schema, forGenerators)),
);
