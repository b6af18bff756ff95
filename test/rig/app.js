// The product's own stacks, together with things for transports to reach and be fed from.
import { App, Duration, SecretValue } from 'aws-cdk-lib';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { addStacks } from '../../dist/infra/stacks.js';

/** Notes each event in a queue, or mediates, but fails those that ask for it. */
const CONSUMER = `
  const { SQSClient, SendMessageCommand } = require('@aws-sdk/client-sqs');
  const sqs = new SQSClient({ useQueueUrlAsEndpoint: false });
  exports.handler = async (events) => {
    if (events.mediation) {
      if (events.messages.some(({ message }) => message.body === 'throw')) throw new Error('asked to throw');
      return { results: events.messages.map(({ message }) => ({ id: message.id, message: { ...message, body: message.body + '!' } })) };
    }
    if (events.some(({ data }) => data === 'throw')) throw new Error('asked to throw');
    for (const event of events.filter(({ data }) => data !== 'fail')) {
      await sqs.send(new SendMessageCommand({ QueueUrl: process.env.SEEN, MessageBody: JSON.stringify(event) }));
    }
    return { batchItemFailures: events.filter(({ data }) => data === 'fail').map(({ id }) => ({ itemIdentifier: id })) };
  };`;

const app = new App();

addStacks(app, JSON.parse(app.node.tryGetContext('overrides') ?? '{}'), (stack) => {
  const queue = (name, fifo) =>
    new Queue(stack, name, { queueName: fifo ? `${name}.fifo` : name, fifo });
  const consumer = new LambdaFunction(stack, 'RigConsumer', {
    functionName: 'RigConsumer',
    runtime: Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: Code.fromInline(CONSUMER),
    timeout: Duration.seconds(20),
    environment: { SEEN: queue('RigSeen').queueUrl },
  });
  const example = new LambdaFunction(stack, 'RigExample', {
    functionName: 'RigExample',
    runtime: Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: Code.fromAsset('examples/lambda-consumer'),
  });
  const eventBus = new EventBus(stack, 'RigEvents', { eventBusName: 'RigEvents' });
  const transports = {
    allowedHosts: ['127.0.0.1'],
    functions: [consumer, example],
    queues: [queue('RigExport', true)],
    eventBuses: [eventBus],
    imports: [
      { transport: 'from-queue', queue: queue('RigImport') },
      { transport: 'events', eventBus, eventPattern: { source: ['busway.export', 'shop'] } },
    ],
  };

  const secretStringValue = SecretValue.unsafePlainText(`whsec_${'A'.repeat(32)}`);
  const deployed = {
    transports: {
      consumer: { type: 'lambda', address: consumer.functionArn },
      hook: { type: 'http', secret: { secret: 'HOOK' } },
    },
    destinations: { holding: { maintainStrictMessageOrder: true }, empty: {} },
  };
  return {
    transports,
    definitions: { buses: { deployed } },
    secrets: { HOOK: new Secret(stack, 'RigSecret', { secretStringValue }) },
  };
});
