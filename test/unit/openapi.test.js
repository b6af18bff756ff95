import { readFileSync } from 'node:fs';
import { Validator } from '@seriousme/openapi-schema-validator';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { openApiDocument } from '../../functions/openapi/document.ts';
import { CHOSEN_NAMES } from '../../functions/openapi/names.ts';
import { allRoutes } from '../../functions/routes/all.ts';

const text = `${JSON.stringify(openApiDocument(allRoutes), null, 1)}\n`;
const { schemas } = JSON.parse(text).components;
const reference = (name) => ({ $ref: `#/components/schemas/${name}` });

test('the document is valid OpenAPI 3.1', async () => {
  const validator = new Validator();
  expect(await validator.validate(JSON.parse(text))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
});

test('it carries the rules that validate requests', () => {
  const { post } = JSON.parse(text).paths['/v1/buses/{bus}/destinations/{destination}/messages'];
  expect(post.requestBody.content['application/json'].schema).toEqual(reference('SendRequest'));
  const { SendRequest, OutgoingMessage, Reliability } = schemas;
  expect(SendRequest.properties.messages).toMatchObject({
    maxItems: 1000,
    items: reference('OutgoingMessage'),
  });
  expect(OutgoingMessage).toMatchObject({
    additionalProperties: false,
    properties: { priority: { minimum: 0, maximum: 9 }, reliability: reference('Reliability') },
  });
  expect(Reliability.enum).toHaveLength(5);
});

test('each chosen name has its schema', () => {
  const unused = Object.keys(CHOSEN_NAMES).filter((name) => !schemas[name]);
  expect(unused, 'Correct their positions in functions/openapi/names.ts').toEqual([]);
});

test('no two schemas ask for one name', () => {
  const numbered = Object.keys(schemas).filter(
    (name) => schemas[name.replace(/\d+$/, '')] !== schemas[name],
  );
  expect(numbered, 'Choose names for them in functions/openapi/names.ts').toEqual([]);
});

test('an operation that is added gets names and a tag', () => {
  const { paths, components } = openApiDocument([
    ...allRoutes,
    {
      method: 'POST',
      path: '/v1/buses/{bus}/destinations/{destination}/compact',
      operationId: 'compact',
      body: z.object({ effort: z.enum(['low', 'high']) }),
      answer: z.object({ freedBytes: z.int() }),
    },
  ]);
  expect(Object.values(paths).at(-1).post.tags).toEqual(['Destinations']);
  const added = Object.keys(components.schemas).filter((name) => !schemas[name]);
  expect(added).toEqual(['CompactAnswer', 'CompactRequest', 'CompactRequestEffort']);
});

const operations = Object.fromEntries(
  Object.values(JSON.parse(text).paths)
    .flatMap(Object.values)
    .map((operation) => [operation.operationId, operation]),
);

test.for([
  ['receive', 200, ['application/json', 'application/octet-stream']],
  ['browseOnSubscription', 200, ['application/json', 'application/octet-stream']],
  ['mqGet', 200, ['text/plain']],
  ['mqPost', 201, []],
])('%s answers %i with %j', ([id, status, types]) => {
  expect(Object.keys(operations[id].responses[status].content ?? {})).toEqual(types);
});

test("MQ's routes have MQ's errors, versions and header", () => {
  const { responses, parameters } = operations.mqPost;
  expect(responses['4XX'].$ref).toMatch(/MqError$/);
  expect(operations.send.responses['4XX'].$ref).toMatch(/Problem$/);
  expect(parameters).toMatchObject([
    { name: 'version', schema: reference('MqVersion') },
    { name: 'bus' },
    { name: 'destination' },
    { name: 'ibm-mq-rest-csrf-token', required: true },
  ]);
  expect(schemas.MqVersion.enum).toEqual(['v1', 'v2', 'v3']);
});

test('a body is required where one of its fields is', () => {
  expect(operations.send.requestBody.required).toBe(true);
  expect(operations.receive.requestBody.required).toBeUndefined();
});

test('the copy in the manual is current (npx vitest run -u rewrites it)', async () => {
  await expect(text).toMatchFileSnapshot('../../docs/openapi.json');
});

test('no schema loses its name, which is a class in the programs of users', () => {
  const names = readFileSync(new URL('openapi-names.txt', import.meta.url), 'utf8').split('\n');
  const lost = names.filter((name) => name && !schemas[name]);
  expect(lost, 'Keep them in CHOSEN_NAMES, in functions/openapi/names.ts').toEqual([]);
});
