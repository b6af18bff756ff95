import { busway } from '../api/client.ts';

/** As much of JSON Schema as the broker's settings use. */
export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: string[];
  const?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  minimum?: number;
  maximum?: number;
}

export type Values = Record<string, unknown>;

interface Operation {
  operationId: string;
  requestBody?: { content: Record<string, { schema: Schema }> };
}

interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

/** A copy in which each reference, and each `allOf` of one schema, is replaced by that schema. */
function resolved(schema: Schema, named: Record<string, Schema>): Schema {
  return JSON.parse(JSON.stringify(schema), (_key, value) => {
    if (!value?.$ref && !value?.allOf) return value;
    const { $ref, allOf, ...own } = value;
    return { ...(allOf?.[0] ?? resolved(named[$ref.split('/').at(-1)] ?? {}, named)), ...own };
  });
}

let openApi: OpenApi | undefined;

/** The fields of an operation's body. */
export async function bodyFields(operationId: string) {
  openApi ??= await busway.openApi<OpenApi>();
  const operation = Object.values(openApi.paths)
    .flatMap((methods) => Object.values(methods))
    .find((one) => one.operationId === operationId);
  const body = operation?.requestBody?.content['application/json']?.schema;
  const fields = body && resolved(body, openApi.components.schemas).properties;
  if (!fields) throw new Error('The broker has no such settings.');
  return fields;
}

/** The forms that a value may take, apart from null and "", which stand for none. */
export function formsOf(schema: Schema): Schema[] {
  const forms = schema.anyOf ?? schema.oneOf;
  if (forms) return forms.flatMap(formsOf);
  return schema.type === 'null' || schema.const === '' ? [] : [schema];
}

export const helpOf = (schema: Schema) =>
  schema.description ?? schema.anyOf?.[0]?.description ?? '';

export const isFixed = (schema: Schema) => helpOf(schema).includes('Fixed at creation');

/** Parts a refusal, "setting: sentence. setting: sentence.", by setting. The rest is under "". */
export function faultsIn(detail: string, names: string[]): Record<string, string> {
  const faults: Record<string, string> = {};
  for (const sentence of detail.split(/(?<=[.?]) (?=\w+(?:[.[]\S*)?: )/)) {
    const [, name = '', within, text] = /^(\w+)([.[]\S*)?: (.*)$/s.exec(sentence) ?? [];
    const at = names.includes(name) ? name : '';
    faults[at] = `${faults[at] ?? ''} ${at && !within ? text : sentence}`.trim();
  }
  return faults;
}
