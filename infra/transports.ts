import { Duration, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import { type EventPattern, type IEventBus, Rule } from 'aws-cdk-lib/aws-events';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import type { IFunction, Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { ImportSource } from '../shared/adapters/aws/environment.ts';
import { readAllowList } from '../shared/api/values/allow-list.ts';
import { DEFAULT_BUS } from '../shared/api/values/names.ts';
import type { BrokerFunction } from './broker-function.ts';
import type { BuswayState } from './state.ts';

export interface TransportProps {
  /** Host names, or `*.` and a domain, that HTTP transports may reach. */
  allowedHosts?: string[];
  /** What transports may deliver to. The broker's roles reach nothing else. */
  functions?: IFunction[];
  queues?: IQueue[];
  eventBuses?: IEventBus[];
  imports?: ImportProps[];
}

/** Feeds the named transport from a queue, whose visibility timeout is at least 30 seconds, or from a rule. */
export type ImportProps = { transport: string; bus?: string } & (
  | { queue: IQueue }
  | { eventBus: IEventBus; eventPattern: EventPattern }
);

/** A queue in between keeps events while the broker refuses them, and then dead-letters them. */
function bufferOf(
  scope: Construct,
  eventBus: IEventBus,
  eventPattern: EventPattern,
  { encryptionKey, retain }: BuswayState,
) {
  const kept = {
    encryptionMasterKey: encryptionKey,
    enforceSSL: true,
    retentionPeriod: Duration.days(14),
    removalPolicy: retain ? RemovalPolicy.RETAIN : RemovalPolicy.DESTROY,
  };
  const refused = new Queue(scope, 'Refused', kept);
  Validations.of(refused).acknowledge({
    id: 'AwsSolutions-SQS3',
    reason: 'This is the dead-letter queue.',
  });
  const deadLetterQueue = { queue: refused, maxReceiveCount: 100 };
  const queue = new Queue(scope, 'Buffer', {
    ...kept,
    visibilityTimeout: Duration.minutes(1),
    deadLetterQueue,
  });
  new Rule(scope, 'Rule', { eventBus, eventPattern, targets: [new SqsQueue(queue)] });
  return { queue, refused };
}

/** One of the imports, with its dead-letter queue if it has its own. */
export interface Import {
  id: string;
  refused?: IQueue;
}

export function connectTransports(
  { allowedHosts = [], functions = [], queues = [], eventBuses = [], imports = [] }: TransportProps,
  {
    administrators,
    push,
    importer,
    state,
  }: {
    administrators: LambdaFunction[];
    push: BrokerFunction;
    importer: BrokerFunction;
    state: BuswayState;
  },
): Import[] {
  const targets = [
    ...functions.map(({ functionArn }) => ['lambda', 'InvokeFunction', functionArn] as const),
    ...queues.map(({ queueArn }) => ['sqs', 'SendMessage', queueArn] as const),
    ...eventBuses.map(({ eventBusArn }) => ['events', 'PutEvents', eventBusArn] as const),
  ];
  for (const [service, action, arn] of targets) push.allow(service, [action], arn);
  for (const { encryptionMasterKey } of queues)
    encryptionMasterKey?.grant(push.lambda, 'kms:Decrypt', 'kms:GenerateDataKey');
  for (const lambda of [...administrators, push.lambda]) {
    lambda.addEnvironment('BUSWAY_ALLOWED_HOSTS', readAllowList(allowedHosts).join());
    lambda.addEnvironment('BUSWAY_TARGET_ARNS', targets.map(([, , arn]) => arn).join());
  }

  const connected: Import[] = [];
  const sources = imports.map((source, index): ImportSource => {
    const { transport, bus = DEFAULT_BUS } = source;
    // By name, so that reordering the list does not replace a buffer with events in it.
    const repeats = imports
      .slice(0, index)
      .filter(
        (other) => other.transport === transport && (other.bus ?? DEFAULT_BUS) === bus,
      ).length;
    const id = `${bus}-${transport}-${repeats}`;
    const { queue, refused } =
      'queue' in source
        ? { queue: source.queue, refused: undefined }
        : bufferOf(new Construct(importer, id), source.eventBus, source.eventPattern, state);
    connected.push({ id, refused });
    importer.allow(
      'sqs',
      ['ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes'],
      queue.queueArn,
    );
    queue.encryptionMasterKey?.grantDecrypt(importer.lambda);
    importer.lambda.addEventSourceMapping(id, {
      eventSourceArn: queue.queueArn,
      batchSize: 10,
      reportBatchItemFailures: true,
    });
    return { arn: queue.queueArn, bus, transport };
  });
  importer.lambda.addEnvironment('BUSWAY_IMPORTS', Stack.of(importer).toJsonString(sources));
  return connected;
}
