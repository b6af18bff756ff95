import * as z from 'zod/mini';
import { statusOfCode } from '../../shared/errors.ts';
import type { Route } from './route.ts';

type Schema = z.core.JSONSchema.BaseSchema;

const problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.enum(Object.keys(statusOfCode)),
  detail: z.string(),
  lost: z.optional(z.array(z.string())),
  position: z.optional(z.int()),
  offset: z.optional(z.int()),
});

const HEADERS = {
  'Idempotency-Key': 'A repeat within 24 hours gets the first answer, and changes nothing.',
  'If-Match': 'Acts only if the settings still have this ETag.',
  'If-None-Match': 'With `*`, creates but does not replace.',
};

function jsonSchema(schema: z.ZodMiniType, io: 'input' | 'output'): Schema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return rest;
}

function parametersOf({ path, query, headers = [] }: Route) {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    description: 'Write / ? # % ~ as ~2F ~3F ~23 ~25 ~7E.',
    schema: { type: 'string' },
  }));
  const inQuery = Object.entries(query ? (jsonSchema(query, 'input').properties ?? {}) : {}).map(
    ([name, schema]) => ({
      name,
      in: 'query',
      ...((schema as Schema).type === 'object'
        ? { content: { 'application/json': { schema } } }
        : { schema }),
    }),
  );
  const inHeaders = headers.map((name) => ({
    name,
    in: 'header',
    description: HEADERS[name],
    schema: { type: 'string' },
  }));
  return [...inPath, ...inQuery, ...inHeaders];
}

function operationOf(route: Route) {
  const { operationId, summary, access, body, answer, statuses = [200] } = route;
  const success = {
    description: 'Success.',
    content: answer
      ? { 'application/json': { schema: jsonSchema(answer, 'output') } }
      : { '*/*': {} },
  };
  const content =
    body === 'bytes'
      ? { '*/*': {} }
      : body && { 'application/json': { schema: jsonSchema(body, 'input') } };
  return {
    operationId,
    summary,
    security: access === 'anyone' ? [] : undefined,
    'x-access': access,
    parameters: parametersOf(route),
    requestBody: content && { content },
    responses: {
      ...Object.fromEntries(
        statuses.map((status) => [
          status,
          status === 204 ? { description: 'There is no message.' } : success,
        ]),
      ),
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

export function openApiDocument(routes: Route[]) {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route) };
  }
  return {
    openapi: '3.1.0',
    info: {
      title: 'Busway',
      version: '1',
      description: 'Enumerations are accepted in any letter case.',
    },
    security: [{ apiKey: [] }],
    paths,
    components: {
      securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } },
      responses: {
        Problem: {
          description: 'An RFC 9457 problem. `code` is stable, and `detail` gives the remedy.',
          content: { 'application/problem+json': { schema: jsonSchema(problem, 'output') } },
        },
      },
    },
  };
}
