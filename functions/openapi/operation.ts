import type { Route } from '../http/route.ts';
import { isMqPath } from '../mq-rest/paths.ts';
import type { Refer } from './components.ts';
import { inputSchema, outputSchema } from './json-schema.ts';
import { namesOfOperation } from './names.ts';
import { tagOf } from './tags.ts';

const HEADERS = {
  'Idempotency-Key': 'A repeat within 24 hours gets the first answer, and changes nothing.',
  'If-Match': 'Acts only if the settings still have this ETag.',
  'If-None-Match': 'With `*`, creates but does not replace.',
  'ibm-mq-rest-csrf-token': 'Any value, even an empty one.',
};

function parametersOf({ operationId, path, query, headers = [] }: Route, refer: Refer) {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    description: isMqPath(path) ? undefined : 'Write / ? # % ~ as ~2F ~3F ~23 ~25 ~7E.',
    schema: refer(
      { type: 'string', enum: name === 'version' ? ['v1', 'v2', 'v3'] : undefined },
      `${operationId}.${name}`,
    ),
  }));
  const { properties = {}, required = [] } = query ? inputSchema(query) : {};
  const inQuery = Object.entries(properties).map(([name, field]) => {
    const schema = refer(field, `${operationId}.${name}`);
    return {
      name,
      in: 'query',
      required: required.includes(name) || undefined,
      ...(field.type === 'object' ? { content: { 'application/json': { schema } } } : { schema }),
    };
  });
  const inHeaders = headers.map((name) => ({
    name,
    in: 'header',
    required: name === 'ibm-mq-rest-csrf-token' || undefined,
    description: HEADERS[name],
    schema: { type: 'string' },
  }));
  return [...inPath, ...inQuery, ...inHeaders];
}

function requestBodyOf({ operationId, body }: Route, refer: Refer) {
  if (!body) return undefined;
  if (body === 'bytes') return { content: { '*/*': {} } };
  const fields = inputSchema(body);
  const schema = refer(fields, namesOfOperation(operationId).request);
  // No body is read as an empty object.
  return { required: fields.required && true, content: { 'application/json': { schema } } };
}

export function operationOf(route: Route, refer: Refer) {
  const { path, operationId, summary, access, answer, bareType, statuses = [200] } = route;
  const schema = answer && refer(outputSchema(answer), namesOfOperation(operationId).answer);
  const success = {
    description: 'Success.',
    content: (answer || bareType) && {
      ...(schema && { 'application/json': { schema } }),
      ...(bareType && { [bareType]: {} }),
    },
  };
  const failure = { $ref: `#/components/responses/${isMqPath(path) ? 'MqError' : 'Problem'}` };
  return {
    operationId,
    summary,
    tags: [tagOf(path)],
    security: access === 'anyone' ? [] : undefined,
    'x-access': access,
    parameters: parametersOf(route, refer),
    requestBody: requestBodyOf(route, refer),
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
