import { fileURLToPath } from 'node:url';
import { type Duration, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import {
  Architecture,
  Code,
  Function as LambdaFunction,
  LoggingFormat,
  RecursiveLoop,
  Runtime,
  SystemLogLevel,
} from 'aws-cdk-lib/aws-lambda';
import { LogGroup, type RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import type { Environment } from '../shared/adapters/aws/environment.ts';
import { DESTINATIONS } from '../shared/catalog/destination-records.ts';
import type { AuthenticationProps } from './authentication.ts';
import { throughServices } from './encryption.ts';
import { type FunctionName, permissionsOf } from './permissions.ts';
import type { BuswayState } from './state.ts';

export interface Deployment {
  state: BuswayState;
  eventBus: IEventBus;
  /** What the names of this broker's FIFO queues start with. */
  tokenQueuePrefix: string;
  blobThresholdBytes: number;
  memorySize: number;
  logRetention: RetentionDays;
  authentication?: AuthenticationProps;
  metricsName?: string;
}

/** The build puts the bundles beside the folder of this module. */
export const bundleOf = (name: FunctionName) =>
  fileURLToPath(new URL(`../functions/${name}`, import.meta.url));

/** One of the broker's functions, with a role and a log group of its own. */
export class BrokerFunction extends Construct {
  readonly lambda: LambdaFunction;
  readonly #role: Role;

  constructor(
    scope: Construct,
    name: FunctionName,
    deployment: Deployment,
    timeout: Duration,
    folder = bundleOf(name),
  ) {
    super(
      scope,
      name.replace(/(?:^|-)(.)/g, (_, first) => first.toUpperCase()),
    );
    const { state, eventBus, tokenQueuePrefix, authentication } = deployment;
    const { encryptionKey } = state;
    const { account, region, urlSuffix } = Stack.of(this);
    const environment: Environment = {
      BUSWAY_DESTINATIONS_TABLE: state.destinationsTable.tableName,
      BUSWAY_MESSAGES_TABLE: state.messagesTable.tableName,
      BUSWAY_PAYLOAD_BUCKET: state.payloadBucket.bucketName,
      BUSWAY_EVENT_BUS: eventBus.eventBusName,
      BUSWAY_TOKEN_QUEUE_URL_PREFIX: `https://sqs.${region}.${urlSuffix}/${account}/${tokenQueuePrefix}`,
      BUSWAY_BLOB_THRESHOLD_BYTES: String(deployment.blobThresholdBytes),
      ...(authentication && { BUSWAY_AUTHENTICATION: Stack.of(this).toJsonString(authentication) }),
      ...(encryptionKey && { BUSWAY_KEY_ARN: encryptionKey.keyArn }),
      ...(deployment.metricsName && { BUSWAY_METRICS: deployment.metricsName }),
    };
    const logGroup = new LogGroup(this, 'Logs', {
      retention: deployment.logRetention,
      encryptionKey,
      removalPolicy: state.retain ? RemovalPolicy.RETAIN : RemovalPolicy.DESTROY,
    });
    this.#role = new Role(this, 'Role', {
      assumedBy: new ServicePrincipal('lambda.amazonaws.com'),
    });
    this.allow('logs', ['CreateLogStream', 'PutLogEvents'], logGroup.logGroupArn);
    this.#grant(name, deployment);
    Validations.of(this.#role).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason:
        'Payloads and FIFO queues are made at run time, so their names end in a wildcard. No action has one.',
    });

    this.lambda = new LambdaFunction(this, 'Function', {
      description: `Busway: ${name}`,
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      code: Code.fromAsset(folder),
      handler: 'index.handler',
      role: this.#role,
      logGroup,
      // Otherwise Lambda itself logs three lines for each request.
      loggingFormat: LoggingFormat.JSON,
      systemLogLevelV2: SystemLogLevel.WARN,
      timeout,
      memorySize: deployment.memorySize,
      // These wake themselves, or pass a message round through SQS, more often than Lambda would allow.
      recursiveLoop: ['push', 'fan-out', 'import'].includes(name) ? RecursiveLoop.ALLOW : undefined,
      // The application id shows in CloudTrail which function made a call.
      environment: { ...environment, AWS_SDK_UA_APP_ID: `busway-${name}` },
    });
    Validations.of(this.lambda).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'Node.js 24 is the newest runtime that the CDK counts as current in every region.',
    });
  }

  allow(
    service: string,
    actions: string[],
    resource: string,
    conditions?: Record<string, object>,
  ): void {
    const qualified = actions.map((action) => `${service}:${action}`);
    this.#role.addToPrincipalPolicy(
      new PolicyStatement({ actions: qualified, resources: [resource], conditions }),
    );
  }

  #grant(name: FunctionName, { state, eventBus, tokenQueuePrefix }: Deployment): void {
    const permissions = permissionsOf[name];
    const destinations = state.destinationsTable.tableArn;
    if (state.encryptionKey) {
      const services = [
        'dynamodb',
        ...(name === 'setup' ? ['secretsmanager'] : ['s3', 'sqs', 'events']),
      ];
      this.allow(
        'kms',
        ['Decrypt', 'GenerateDataKey'],
        state.encryptionKey.keyArn,
        throughServices(this, services),
      );
    }
    this.allow('dynamodb', permissions.destinationsTable, destinations);
    if (permissions.createsQueues) {
      const keys = { 'dynamodb:LeadingKeys': [`${DESTINATIONS}*`] };
      this.allow('dynamodb', ['PutItem'], destinations, { 'ForAllValues:StringLike': keys });
    }
    this.allow('dynamodb', permissions.messagesTable, state.messagesTable.tableArn);
    if (permissions.payloads)
      this.allow('s3', permissions.payloads, state.payloadBucket.arnForObjects('*'));
    if (permissions.payloads?.includes('GetObject')) {
      const { bucketArn } = state.payloadBucket;
      // Without this, S3 answers a read of a missing object with AccessDenied, not NoSuchKey.
      this.allow('s3', ['ListBucket'], bucketArn);
      // Only a retained bucket keeps the versions that a restored table needs.
      if (state.retain) {
        this.allow('s3', ['ListBucketVersions'], bucketArn);
        this.allow('s3', ['GetObjectVersion'], state.payloadBucket.arnForObjects('*'));
      }
    }
    const queues = Stack.of(this).formatArn({ service: 'sqs', resource: `${tokenQueuePrefix}*` });
    this.allow('sqs', permissions.tokenQueues, queues);
    if (permissions.publishesEvents) this.allow('events', ['PutEvents'], eventBus.eventBusArn);
  }
}
