import { setTimeout } from 'node:timers/promises';
import { DynamoDBClient, ListTablesCommand } from '@aws-sdk/client-dynamodb';
import { EventBridgeClient, ListEventBusesCommand } from '@aws-sdk/client-eventbridge';
import {
  ListQueuesCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import { EventBridgeEvents } from '../../shared/adapters/aws/event-bridge.ts';
import { ACCOUNT, clientOptions } from '../rig/environment.js';

export async function deployedTable({ miniStack }, name) {
  const { TableNames } = await new DynamoDBClient(clientOptions(miniStack)).send(
    new ListTablesCommand({}),
  );
  return TableNames.find((table) => table.includes(`State${name}`));
}

/** The broker on the rig. Its clock is the real one. */
export function deployedBackend({ url, apiKey, miniStack }) {
  const options = clientOptions(miniStack);
  return {
    url,
    apiKey,
    pass: setTimeout,
    /** Goes through the EventBridge rule, and so returns before the sweep has run. */
    async sweep() {
      const { EventBuses } = await new EventBridgeClient(options).send(
        new ListEventBusesCommand({}),
      );
      const { Name } = EventBuses.find((bus) => bus.Name.includes('BuswayEvents'));
      await new EventBridgeEvents(Name, options).publish({ type: 'WorkDue' });
    },
    async close() {},
  };
}

export async function turnQueueUrls({ miniStack }) {
  const sqs = new SQSClient({ ...clientOptions(miniStack), useQueueUrlAsEndpoint: false });
  return (await sqs.send(new ListQueuesCommand({ QueueNamePrefix: 'busway-' }))).QueueUrls ?? [];
}

/** One of the queues that test/rig/app.js adds to the deployment. */
export function rigQueue({ miniStack }, name) {
  const sqs = new SQSClient({ ...clientOptions(miniStack), useQueueUrlAsEndpoint: false });
  const QueueUrl = `${miniStack}/${ACCOUNT}/${name}`;
  return {
    send: (input) => sqs.send(new SendMessageCommand({ QueueUrl, ...input })),
    async next() {
      const { Messages } = await sqs.send(
        new ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds: 20, VisibilityTimeout: 3600 }),
      );
      return JSON.parse(Messages[0].Body);
    },
  };
}
