import { randomUUID } from 'node:crypto';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { test as base, inject } from 'vitest';
import { DynamoStore } from '../../shared/adapters/aws/dynamo-store.ts';
import { S3Blobs } from '../../shared/adapters/aws/s3-blobs.ts';
import { SqsGroupTokens } from '../../shared/adapters/aws/sqs-group-tokens.ts';
import { embeddedBroker } from '../../shared/adapters/embedded/broker.ts';
import { systemClock } from '../../shared/ports/clock.ts';
import { ACCOUNT, clientOptions } from '../rig/environment.js';
import { scratchFolder } from './embedded.js';

export async function createTable(dynamo, name) {
  await dynamo.send(
    new CreateTableCommand({
      TableName: name,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: ['pk', 'sk'].map((AttributeName) => ({
        AttributeName,
        AttributeType: 'S',
      })),
      KeySchema: [
        { AttributeName: 'pk', KeyType: 'HASH' },
        { AttributeName: 'sk', KeyType: 'RANGE' },
      ],
    }),
  );
}

/** SQS and S3 are LocalStack's. DynamoDB is MiniStack's, since LocalStack's is not open source. */
async function awsPorts({ miniStack, localStack }, use) {
  const name = `contract-${randomUUID()}`;
  const dynamo = new DynamoDBClient(clientOptions(miniStack));
  await createTable(dynamo, name);
  const options = { ...clientOptions(localStack), forcePathStyle: true };
  await new S3Client(options).send(new CreateBucketCommand({ Bucket: name }));
  await use({
    store: new DynamoStore(dynamo, name),
    blobs: new S3Blobs(name, options),
    groupTokens: new SqsGroupTokens(`${localStack}/${ACCOUNT}/contract-`, options),
  });
}

async function embeddedPorts(use) {
  const folder = scratchFolder();
  const broker = embeddedBroker(folder.path, systemClock);
  await use(broker);
  await broker.close();
  folder.remove();
}

/** A test of the adapters: AWS's on the rig, and otherwise the embedded ones. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the pattern to learn what a fixture needs.
  ports: ({}, use) => (inject('rig') ? awsPorts(inject('rig'), use) : embeddedPorts(use)),
  store: ({ ports }, use) => use(ports.store),
  blobs: ({ ports }, use) => use(ports.blobs),
  groupTokens: ({ ports }, use) => use(ports.groupTokens),
});
