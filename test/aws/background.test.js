import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DeleteQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect, vi } from 'vitest';
import { DynamoStore } from '../../shared/adapters/aws/dynamo-store.ts';
import { tombstoneKey } from '../../shared/admin/settings/tombstone.ts';
import { destinationKey } from '../../shared/catalog/destination-records.ts';
import { readDocument, replaceDocument } from '../../shared/records/documents.ts';
import { jobWrite } from '../../shared/storage/due-work.ts';
import { clientOptions } from '../rig/environment.js';
import { numbered } from '../support/api.js';
import { afterSweep, rig, test } from '../support/behaviour.js';
import { deployedTable, turnQueueUrls } from '../support/deployed.js';

// The rig's clock cannot be moved, so these bring forward work that would be due in an hour.

const options = clientOptions(rig.miniStack);
const table = async (name) =>
  new DynamoStore(new DynamoDBClient(options), await deployedTable(rig, name));
const bringForward = async (job) => (await table('Messages')).write(jobWrite(job, 0));

test('the sweep finishes deleting a deep queue, and later removes its tombstone', async ({
  backend,
  bus,
}) => {
  const queue = await bus.queue();
  // Few groups fit in one move, so this is more than the request has time for.
  for (let batch = 0; batch < 6; batch++)
    await queue.send(numbered(1000).map((body) => ({ body, groupId: body })));
  const { uuid } = await queue.delete('?messages=move');
  await vi.waitFor(async () => expect(await bus.system.stats()).toMatchObject({ depth: 6000 }), {
    timeout: 150_000,
    interval: 3000,
  });

  const catalog = await table('Destinations');
  expect(await catalog.get(tombstoneKey(uuid))).toBeDefined();
  await bringForward({ type: 'tombstone', uuid, until: 0 });
  await afterSweep(backend, async () =>
    expect(await catalog.get(tombstoneKey(uuid))).toBeUndefined(),
  );
});

test('the sweep retires an old partition, and restores a FIFO queue that has gone', async ({
  api,
  backend,
  bus,
}) => {
  const queue = await bus.queue();
  const { uuid } = await queue.modify({ maintainStrictMessageOrder: true });
  const catalog = await table('Destinations');
  const key = destinationKey(await api.call('GET', bus.path), queue.name);
  const read = await readDocument(catalog, key);
  read.value.generations[1].from = 0;
  await catalog.write(replaceDocument(key, read, read.value));
  await bringForward({ type: 'retire', queue: { bus: bus.name, destination: queue.name, uuid } });
  await afterSweep(backend, async () =>
    expect((await readDocument(catalog, key)).value.generations).toHaveLength(1),
  );

  const QueueUrl = (await turnQueueUrls(rig)).find((url) => url.includes(uuid));
  await new SQSClient({ ...options, useQueueUrlAsEndpoint: false }).send(
    new DeleteQueueCommand({ QueueUrl }),
  );
  await bringForward({ type: 'patrol', deep: false, after: [bus.name, ''] });
  await afterSweep(backend, async () => expect(await turnQueueUrls(rig)).toContain(QueueUrl));
});
