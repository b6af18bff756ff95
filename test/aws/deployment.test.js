import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { ListBucketsCommand, S3Client } from '@aws-sdk/client-s3';
import {
  DeleteMessageCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import { DynamoStore } from '../../shared/adapters/aws/dynamo-store.ts';
import { S3Blobs } from '../../shared/adapters/aws/s3-blobs.ts';
import { mintId } from '../../shared/records/ids.ts';
import { jobWrite } from '../../shared/storage/due-work.ts';
import { writePayload } from '../../shared/storage/payloads.ts';
import { assemblyOf, synthesise } from '../rig/deploy.js';
import { clientOptions } from '../rig/environment.js';
import { run } from '../rig/processes.js';
import { bodies, numbered } from '../support/api.js';
import { afterSweep, rig, test } from '../support/behaviour.js';
import { deployedTable, turnQueueUrls } from '../support/deployed.js';
import { noise } from '../support/random.js';

const options = clientOptions(rig.miniStack);
const dynamo = new DynamoDBClient(options);
const sqs = new SQSClient({ ...options, useQueueUrlAsEndpoint: false });

test('cfn-lint passes the templates of both environments', async () => {
  await synthesise(rig.miniStack, 'prod');
  const templates = ['dev', 'prod']
    .map(assemblyOf)
    .flatMap((assembly) =>
      readdirSync(assembly).flatMap((file) =>
        file.endsWith('.template.json') ? join(assembly, file) : [],
      ),
    );
  expect(templates).toHaveLength(4);
  // W3005 is about a DependsOn that the CDK adds between every function and its role.
  const { stdout } = await run(join(rig.pythonBin, 'cfn-lint'), [
    '--ignore-checks',
    'W3005',
    '--',
    ...templates,
  ]);
  expect(stdout).toBe('');
});

test('the key in Secrets Manager is not in the table', async () => {
  const TableName = await deployedTable(rig, 'Destinations');
  const Items = [];
  for await (const page of paginateScan({ client: dynamo }, { TableName }))
    Items.push(...page.Items);
  const hash = createHash('sha256').update(rig.apiKey).digest('hex');
  expect(Items.filter(({ pk }) => pk.S === `key#${hash}`)).toHaveLength(1);
  expect(Items.flatMap(Object.values).some(({ S }) => S?.includes(rig.apiKey))).toBe(false);
});

test('the deployed sweep removes an orphaned payload from S3', async ({ backend }) => {
  const { Buckets } = await new S3Client(options).send(new ListBucketsCommand({}));
  const blobs = new S3Blobs(Buckets.find(({ Name }) => /payloads/i.test(Name)).Name, options);
  const store = new DynamoStore(dynamo, await deployedTable(rig, 'Messages'));
  const twoHoursAgo = {
    store,
    blobs,
    blobThresholdBytes: 0,
    clock: { now: () => Date.now() - 7_200_000 },
  };
  const id = mintId(twoHoursAgo);
  await writePayload(twoHoursAgo, id, [noise(20_000)], [['a partition', `9${id}`, 0]]);
  expect(await blobs.get(id, 0, 1)).toBeDefined();

  await store.write(jobWrite({ type: 'collect', from: '', fullPassAt: 0 }, 0));
  await afterSweep(backend, async () => expect(await blobs.get(id, 0, 1)).toBeUndefined());
});

test("a strict queue's FIFO queue comes and goes with its order, and with the queue", async ({
  bus,
}) => {
  const queue = await bus.queue({ maintainStrictMessageOrder: true });
  const { uuid } = await queue.show();
  const own = async () => (await turnQueueUrls(rig)).filter((url) => url.includes(uuid));
  const [first] = await own();
  expect(first).toMatch(/\.fifo$/);
  await queue.modify({ maintainStrictMessageOrder: false });
  expect(await own()).toEqual([]);
  await queue.modify({ maintainStrictMessageOrder: true });
  expect(await own()).toEqual([expect.not.stringContaining(first)]);
  await queue.delete();
  expect(await own()).toEqual([]);
});

test('order holds while entries of the FIFO queue are dropped and doubled', async ({ bus }) => {
  const queue = await bus.queue({ maintainStrictMessageOrder: true, orderScope: 'group' });
  const { uuid } = await queue.show();
  const QueueUrl = (await turnQueueUrls(rig)).find((url) => url.includes(uuid));
  await queue.send(numbered(24).map((body) => ({ body, groupId: String(body % 2) })));
  const seen = [];
  let meddled = 0;
  for (let round = 0; round < 30 && seen.length < 24; round++) {
    const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl }));
    for (const { Body, ReceiptHandle } of Messages) {
      await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
      const copies = meddled++ % 2 ? [] : ['a', 'b'];
      for (const copy of copies) {
        await sqs.send(
          new SendMessageCommand({
            QueueUrl,
            MessageBody: Body,
            MessageGroupId: JSON.parse(Body).group,
            MessageDeduplicationId: round + copy,
          }),
        );
      }
    }
    const batch = await queue.receive({ max: 2 });
    if (batch.length > 0) await queue.ack(batch);
    seen.push(...bodies(batch));
  }
  expect(meddled).toBeGreaterThan(4);
  for (const group of [0, 1])
    expect(seen.filter((body) => body % 2 === group)).toEqual(
      numbered(24).filter((body) => body % 2 === group),
    );
});
