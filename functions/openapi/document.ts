import * as z from 'zod/mini';
import { statusOfCode } from '../../shared/errors.ts';
import type { Route } from '../http/route.ts';
import { isMqPath } from '../mq-rest/paths.ts';

type Schema = z.core.JSONSchema.BaseSchema;

const code = z.enum(Object.keys(statusOfCode));

const problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code,
  detail: z.string(),
  lost: z.optional(z.array(z.string())),
  position: z.optional(z.int()),
  offset: z.optional(z.int()),
});

const mqError = z.object({
  error: z.array(
    z.object({
      type: z.literal('rest'),
      msgId: z.string(),
      message: z.string(),
      explanation: code,
      action: z.string(),
      completionCode: z.int(),
      reasonCode: z.int(),
    }),
  ),
});

const HEADERS = {
  'Idempotency-Key': 'A repeat within 24 hours gets the first answer, and changes nothing.',
  'If-Match': 'Acts only if the settings still have this ETag.',
  'If-None-Match': 'With `*`, creates but does not replace.',
  'ibm-mq-rest-csrf-token': 'Any value, even an empty one.',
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
    description: isMqPath(path) ? undefined : 'Write / ? # % ~ as ~2F ~3F ~23 ~25 ~7E.',
    schema: { type: 'string', enum: name === 'version' ? ['v1', 'v2', 'v3'] : undefined },
  }));
  const { properties = {}, required = [] } = query ? jsonSchema(query, 'input') : {};
  const inQuery = Object.entries(properties).map(([name, schema]) => ({
    name,
    in: 'query',
    required: required.includes(name) || undefined,
    ...((schema as Schema).type === 'object'
      ? { content: { 'application/json': { schema } } }
      : { schema }),
  }));
  const inHeaders = headers.map((name) => ({
    name,
    in: 'header',
    required: name === 'ibm-mq-rest-csrf-token' || undefined,
    description: HEADERS[name],
    schema: { type: 'string' },
  }));
  return [...inPath, ...inQuery, ...inHeaders];
}

function requestBodyOf({ body }: Route) {
  if (!body) return undefined;
  if (body === 'bytes') return { content: { '*/*': {} } };
  const schema = jsonSchema(body, 'input');
  // No body is read as an empty object.
  return { required: schema.required && true, content: { 'application/json': { schema } } };
}

function operationOf(route: Route) {
  const { path, operationId, summary, access, answer, bareType, statuses = [200] } = route;
  const success = {
    description: 'Success.',
    content: (answer || bareType) && {
      ...(answer && { 'application/json': { schema: jsonSchema(answer, 'output') } }),
      ...(bareType && { [bareType]: {} }),
    },
  };
  const failure = { $ref: `#/components/responses/${isMqPath(path) ? 'MqError' : 'Problem'}` };
  return {
    operationId,
    summary,
    security: access === 'anyone' ? [] : undefined,
    'x-access': access,
    parameters: parametersOf(route),
    requestBody: requestBodyOf(route),
    responses: {
      ...Object.fromEntries(
        statuses.map((status) => [
          status,
          status === 204 ? { description: 'There is no message.' } : success,
        ]),
      ),
      '4XX': failure,
      '5XX': failure,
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
        MqError: {
          description: "An error as MQ's REST API gives it. `explanation` is a problem's `code`.",
          content: { 'application/json': { schema: jsonSchema(mqError, 'output') } },
        },
      },
    },
  };
}
