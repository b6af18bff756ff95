import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { expect } from 'vitest';
import { ACCOUNT, clientOptions, REGION } from '../rig/environment.js';
import { busApi } from '../support/api.js';
import { comesToHold, eventually, rig, test } from '../support/behaviour.js';
import { rigQueue } from '../support/deployed.js';

const arn = (service, resource) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;

test('a publication goes through the EventBridge rule to a subscription, and on to a Lambda function', async ({
  bus,
}) => {
  await bus.part('transports', 'consumer', {
    type: 'lambda',
    address: arn('lambda', 'function:RigConsumer'),
  });
  const space = await bus.topicSpace({ maxFailedDeliveries: 1 });
  const subscription = await space.subscribe('pushed', {
    push: { transport: 'consumer', batchSize: 10 },
  });
  const { messages } = await space.send([{ topic: 'orders/eu', body: 'placed' }, 'fail']);
  expect(await rigQueue(rig, 'RigSeen').next()).toMatchObject({
    ...messages[0],
    subject: 'orders/eu',
    data: 'placed',
  });
  await eventually(async () => expect(await bus.system.contents()).toEqual(['fail']));
  await space.send('throw');
  await eventually(async () =>
    expect((await bus.system.browse()).messages[1].exception.detail).toContain('asked to throw'),
  );
  expect(await subscription.stats()).toMatchObject({ depth: 0 });
});

test('a Lambda function mediates, and what makes it throw goes to the exception destination', async ({
  bus,
}) => {
  await bus.part('transports', 'function', {
    type: 'lambda',
    address: arn('lambda', 'function:RigConsumer'),
  });
  await bus.part('mediations', 'exclaim', {
    handlers: [{ type: 'transport', transport: 'function' }],
  });
  const queue = await bus.queue({ mediation: 'exclaim' });
  await queue.send(['one', 'throw', 'two']);
  await comesToHold(queue, ['one!', 'two!']);
  expect(await bus.system.drain()).toMatchObject([{ body: 'throw', exception: { reason: 101 } }]);
});

test('export reaches SQS and EventBridge, and what comes back as an import does not go out again', async ({
  api,
}) => {
  const bus = busApi(api, 'default');
  await bus.part('transports', 'events', {
    type: 'eventBridge',
    address: arn('events', 'event-bus/RigEvents'),
  });
  await bus.part('transports', 'to-queue', { type: 'sqs', address: arn('sqs', 'RigExport.fifo') });
  const space = await bus.topicSpace(
    { export: ['events', 'to-queue'], import: ['events'] },
    'exchange',
  );
  const subscription = await space.subscribe('all');
  await space.send({ topic: 'orders/eu', body: 'round trip' });
  expect(await rigQueue(rig, 'RigExport.fifo').next()).toMatchObject({
    subject: 'orders/eu',
    data: 'round trip',
  });
  await eventually(async () =>
    expect(await subscription.contents()).toEqual(['round trip', 'round trip']),
  );

  const entry = {
    EventBusName: 'RigEvents',
    Source: 'shop',
    DetailType: 'Placed',
    Detail: '{"id":4711}',
  };
  await new EventBridgeClient(clientOptions(rig.miniStack)).send(
    new PutEventsCommand({ Entries: [entry] }),
  );
  await eventually(async () => expect((await subscription.contents()).at(-1)).toBe('{"id":4711}'));
  const imported = { JMS_TIBCO_IMPORTED: true };
  expect(await subscription.drain()).toMatchObject([
    { properties: {} },
    { topic: 'orders/eu', properties: imported },
    { type: 'Placed', properties: imported },
  ]);
});
