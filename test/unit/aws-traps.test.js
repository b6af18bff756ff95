import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { test as base, expect } from 'vitest';
import { httpHandler } from '../../functions/handlers/http.ts';
import { allRoutes } from '../../functions/routes/all.ts';
import { DynamoStore } from '../../shared/adapters/aws/dynamo-store.ts';
import { EventBridgeEvents } from '../../shared/adapters/aws/event-bridge.ts';
import { clientConfig } from '../../shared/adapters/aws/sdk.ts';
import { SqsGroupTokens } from '../../shared/adapters/aws/sqs-group-tokens.ts';
import { clientOptions } from '../rig/environment.js';
import { SYSTEM } from '../support/api.js';
import { refusal } from '../support/behaviour.js';
import { TEST_KEY } from '../support/embedded.js';
import { inProcess } from '../support/in-process.js';

// What AWS does and no emulator shows, played by a scripted server beneath the real SDK.

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const LOST = Symbol('the reply is lost');
const SLOW = Symbol('the reply takes a while');
const SILENT = Symbol('no reply comes');
const error = (type, fields) => ({ __type: `com.amazonaws.dynamodb.v20120810#${type}`, ...fields });
const cancelled = (...codes) =>
  error('TransactionCanceledException', { CancellationReasons: codes.map((Code) => ({ Code })) });

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the pattern to learn what a fixture needs.
  async aws({}, use) {
    const requests = [];
    let script = [];
    const server = createServer(async (request, response) => {
      // The last reply repeats.
      const reply = script[Math.min(requests.push(await json(request)), script.length) - 1];
      if (reply === LOST) response.destroy();
      else if (reply === SLOW) setTimeout(() => response.end('{}'), 150);
      else if (reply !== SILENT)
        response.writeHead(reply.__type ? 400 : 200).end(JSON.stringify(reply));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const options = clientOptions(`http://127.0.0.1:${server.address().port}`);
    await use({
      options,
      requests,
      store: new DynamoStore(new DynamoDBClient({ ...clientConfig(300), ...options }), 'table'),
      patientStore: new DynamoStore(
        new DynamoDBClient({ ...clientConfig(2000), ...options }),
        'table',
      ),
      replies(...replies) {
        script = replies;
      },
    });
    server.close().closeAllConnections();
  },
});

const key = { pk: 'p', sk: 's' };
const stored = (sk, s = '') => ({ pk: { S: 'p' }, sk: { S: sk }, s: { S: s } });

test.for([
  ['mine', true],
  ['a rival', false],
])('a resent write that finds the stamp %j has won: %s', async ([stamp, ok], { aws }) => {
  aws.replies(LOST, error('ConditionalCheckFailedException', { Item: stored('s', stamp) }));
  expect(
    await aws.store.write({ put: { ...key, s: 'mine' }, if: [['s', 'absent']] }),
  ).toMatchObject({ ok });
});

test.for([
  ['throttled', error('ThrottlingException'), undefined],
  ['in conflict', error('TransactionConflictException'), undefined],
  ['not answered', LOST, true],
  ['timed out', SILENT, true],
])(
  'whether a deletion that was %s, and then finds nothing, may be stored',
  async ([_, first, mayBeStored], { aws }) => {
    aws.replies(first, error('ConditionalCheckFailedException'));
    expect(await aws.store.write({ delete: key, if: [['s', 'equals', 'mine']] })).toEqual({
      ok: false,
      mayBeStored,
    });
  },
);

test('a transaction keeps its token while its outcome is unknown, and outlasts conflicts', async ({
  aws,
}) => {
  aws.replies(
    LOST,
    error('TransactionInProgressException'),
    cancelled('None', 'TransactionConflict'),
    {},
  );
  expect(
    await aws.store.commit([{ put: key }, { update: { ...key, sk: 't' }, add: { n: 1 } }]),
  ).toBe(true);
  const [first, ...later] = aws.requests.map(({ ClientRequestToken }) => ClientRequestToken);
  expect(later.map((token) => token === first)).toEqual([true, true, false]);
});

test('a plain write outlasts a conflict with a transaction', async ({ aws }) => {
  aws.replies(error('TransactionConflictException'), {});
  expect(await aws.store.write({ delete: key })).toMatchObject({ ok: true });
});

test('a transaction cancelled by throttling is unavailable, not a failed condition', async ({
  aws,
}) => {
  aws.replies(cancelled('ThrottlingError'));
  expect(await refusal(aws.store.commit([{ put: key }]))).toMatchObject({ code: 'Unavailable' });
});

test('a scan follows pages, even empty ones, up to its limit', async ({ aws }) => {
  const page = (keys, last) => ({
    Items: keys.map((sk) => stored(sk)),
    LastEvaluatedKey: { pk: { S: 'p' }, sk: { S: last } },
  });
  aws.replies(page(['a'], 'a'), page([], 'b'), page(['c', 'd'], 'd'));
  expect((await aws.store.scan({ pk: 'p', limit: 3 })).map(({ sk }) => sk)).toEqual([
    'a',
    'c',
    'd',
  ]);
  expect(
    aws.requests.map(({ Limit, ExclusiveStartKey }) => [Limit, ExclusiveStartKey?.sk.S]),
  ).toEqual([
    [3, undefined],
    [2, 'a'],
    [2, 'b'],
  ]);
});

test('a call that is never answered times out', async ({ aws }) => {
  aws.replies(SILENT);
  expect(await refusal(aws.store.get(key))).toMatchObject({ code: 'Unavailable' });
});

test('throttling is a 503 with Retry-After, and only best effort is shed', async ({
  aws,
  onTestFinished,
}) => {
  aws.replies(error('ProvisionedThroughputExceededException'));
  const { handler } = await inProcess(onTestFinished);
  await handler().queue();
  const queue = handler({ store: aws.store }).at('orders');
  const [refused, shed] = await Promise.all([
    refusal(queue.send('assured')),
    queue.send({ body: 'x', reliability: 'BEST_EFFORT_NONPERSISTENT' }),
  ]);
  expect([refused.status, refused.code, refused.headers.get('retry-after')]).toEqual([
    503,
    'Unavailable',
    '1',
  ]);
  expect(shed).toMatchObject({ discarded: 1 });
});

test('an event that fails inside a successful answer is sent again', async ({ aws }) => {
  const failed = { FailedEntryCount: 1, Entries: [{ ErrorCode: 'ThrottlingException' }] };
  const events = new EventBridgeEvents('bus', aws.options);
  aws.replies(failed, { FailedEntryCount: 0 }, failed);
  await events.publish({ type: 'WorkDue' });
  expect(aws.requests).toHaveLength(2);
  expect(await refusal(events.publish({ type: 'WorkDue' }))).toMatchObject({ code: 'Unavailable' });
});

test('a resent receive of a group token asks for the same one', async ({ aws }) => {
  aws.replies(LOST, {});
  await new SqsGroupTokens(`${aws.options.endpoint}/0/x-`, aws.options).take('queue', {
    waitMs: 0,
    hideMs: 1500,
  });
  expect(aws.requests[0]).toMatchObject({
    ReceiveRequestAttemptId: expect.any(String),
    VisibilityTimeout: 2,
  });
  expect(aws.requests[1]).toEqual(aws.requests[0]);
});

test('a thousand calls at once do not time out waiting for a socket', async ({ aws }) => {
  aws.replies(SLOW);
  const outcomes = await Promise.all(
    Array.from({ length: 1000 }, () => aws.patientStore.write({ delete: key })),
  );
  expect([outcomes.every(({ ok }) => ok), aws.requests.length]).toEqual([true, 1000]);
});

test('a request that Lambda is about to cut off is answered with a 503', async ({
  onTestFinished,
}) => {
  const { base } = await inProcess(onTestFinished);
  const handler = httpHandler({ ...base, store: { scan: () => new Promise(() => {}) } }, allRoutes);
  const http = { method: 'GET', path: `/v1/buses/default/destinations/${SYSTEM}/stats` };
  const event = {
    version: '2.0',
    rawQueryString: '',
    headers: { authorization: `Bearer ${TEST_KEY}` },
    requestContext: { http },
  };
  expect(await handler(event, { getRemainingTimeInMillis: () => 550 })).toMatchObject({
    statusCode: 503,
    headers: { 'retry-after': '1' },
  });
});
