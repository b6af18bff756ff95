import { Validator } from '@seriousme/openapi-schema-validator';
import { expect, test } from 'vitest';
import { openApiDocument } from '../../functions/openapi/document.ts';
import { allRoutes } from '../../functions/routes/all.ts';

const text = `${JSON.stringify(openApiDocument(allRoutes), null, 1)}\n`;

test('the document is valid OpenAPI 3.1', async () => {
  const validator = new Validator();
  expect(await validator.validate(JSON.parse(text))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
});

test('it carries the rules that validate requests', () => {
  const { post } = JSON.parse(text).paths['/v1/buses/{bus}/destinations/{destination}/messages'];
  const { messages } = post.requestBody.content['application/json'].schema.properties;
  expect(messages).toMatchObject({ maxItems: 1000, items: { additionalProperties: false } });
  expect(messages.items.properties.priority).toMatchObject({ minimum: 0, maximum: 9 });
  expect(messages.items.properties.reliability.enum).toHaveLength(5);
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
    { name: 'version', schema: { enum: ['v1', 'v2', 'v3'] } },
    { name: 'bus' },
    { name: 'destination' },
    { name: 'ibm-mq-rest-csrf-token', required: true },
  ]);
});

test('a body is required where one of its fields is', () => {
  expect(operations.send.requestBody.required).toBe(true);
  expect(operations.receive.requestBody.required).toBeUndefined();
});

test('the copy in the manual is current (npx vitest run -u rewrites it)', async () => {
  await expect(text).toMatchFileSnapshot('../../docs/openapi.json');
});
