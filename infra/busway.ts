import { CustomResource, Duration, Names, Stack, Validations } from 'aws-cdk-lib';
import {
  HttpApi,
  type HttpMethod,
  HttpNoneAuthorizer,
  type IHttpRouteAuthorizer,
} from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { EventBus, Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction as LambdaTarget } from 'aws-cdk-lib/aws-events-targets';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import type { Route } from '../functions/http/route.ts';
import { routesOf } from '../functions/routes/all.ts';
import { DEFAULT_BLOB_THRESHOLD_BYTES } from '../shared/broker.ts';
import { digest } from '../shared/digest.ts';
import { EVENT_SOURCE, type WakeUp } from '../shared/ports/events.ts';
import { type AuthenticationProps, authorizerFor, checkAuthentication } from './authentication.ts';
import { BrokerFunction, type Deployment } from './broker-function.ts';
import { addDefinitions, type DefinitionsProps } from './definitions.ts';
import { Monitoring, type MonitoringProps } from './monitoring.ts';
import type { FunctionName } from './permissions.ts';
import { BuswayState } from './state.ts';
import { connectTransports, type TransportProps } from './transports.ts';

export interface BuswayProps extends DefinitionsProps {
  /** @default a new one in this stack, retained */
  state?: BuswayState;
  /**
   * A compressed payload above this size goes to S3, which is cheaper from about 4 KB, but slower.
   * @default 12288
   */
  blobThresholdBytes?: number;
  /**
   * Megabytes for each function. Lambda gives CPU in proportion, and bills a waiting poll for it.
   * @default 512
   */
  memorySize?: number;
  /** @default one month */
  logRetention?: RetentionDays;
  /**
   * After putting a new key in the secret, change this and deploy. The old key then stops working.
   * @default "1"
   */
  administratorKeyVersion?: string;
  /** How callers are known. @default API keys */
  authentication?: AuthenticationProps;
  /** What transports may reach, and what feeds them. @default nothing */
  transports?: TransportProps;
  /** Metrics, a dashboard and alarms, or `false` for none. @default all, with nobody told */
  monitoring?: MonitoringProps | false;
}

const DEFAULT_MEMORY_SIZE = 512;

/** DynamoDB's 400 KB item must hold the payload and the refs to it. */
const LARGEST_BLOB_THRESHOLD = 350_000;

function checkProps({
  blobThresholdBytes = 0,
  memorySize = DEFAULT_MEMORY_SIZE,
}: BuswayProps): string[] {
  const mistakes: string[] = [];
  if (!(blobThresholdBytes >= 0 && blobThresholdBytes <= LARGEST_BLOB_THRESHOLD)) {
    mistakes.push(`blobThresholdBytes must be from 0 to ${LARGEST_BLOB_THRESHOLD}.`);
  }
  if (!(memorySize >= 256))
    mistakes.push('memorySize must be at least 256, to hold the largest request.');
  return mistakes;
}

/** A whole broker: its HTTP API, its functions and its background work. */
export class Busway extends Construct {
  readonly state: BuswayState;
  readonly api: HttpApi;
  readonly eventBus: EventBus;
  readonly functions: Record<Exclude<FunctionName, 'define'>, LambdaFunction>;

  readonly monitoring?: Monitoring;
  readonly #wakeUps: Rule[] = [];

  constructor(scope: Construct, id: string, props: BuswayProps = {}) {
    super(scope, id);
    this.node.addValidation({
      validate: () => [...checkProps(props), ...checkAuthentication(props.authentication)],
    });
    this.state = props.state ?? new BuswayState(this, 'State');
    this.eventBus = new EventBus(this, 'Events', { kmsKey: this.state.encryptionKey });
    // FIFO queues belong with the state, so their names depend on nothing else.
    const identity = Stack.of(this.state).stackName + Names.uniqueId(this.state);
    const deployment: Deployment = {
      state: this.state,
      eventBus: this.eventBus,
      tokenQueuePrefix: `busway-${digest(identity, 12)}-`,
      blobThresholdBytes: props.blobThresholdBytes ?? DEFAULT_BLOB_THRESHOLD_BYTES,
      memorySize: props.memorySize ?? DEFAULT_MEMORY_SIZE,
      logRetention: props.logRetention ?? RetentionDays.ONE_MONTH,
      authentication: props.authentication,
      metricsName:
        props.monitoring === false
          ? undefined
          : `${Stack.of(this).stackName}-${this.node.addr.slice(-6)}`,
    };

    const push = this.#addWorker('push', ['PushReady', 'RelayReady'], deployment);
    const importer = new BrokerFunction(this, 'import', deployment, Duration.seconds(29));
    // API Gateway gives up after 30 seconds.
    const serving = (name: FunctionName) =>
      new BrokerFunction(this, name, deployment, Duration.seconds(29)).lambda;
    this.functions = {
      send: serving('send'),
      receive: serving('receive'),
      settle: serving('settle'),
      admin: serving('admin'),
      'fan-out': this.#addWorker('fan-out', ['OutboxReady'], deployment).lambda,
      push: push.lambda,
      import: importer.lambda,
      sweep: this.#addSweep(deployment),
      setup: this.#addSetup(deployment, props.administratorKeyVersion ?? '1'),
    };
    this.api = this.#addApi(authorizerFor(props.authentication));
    const defined =
      props.definitions === undefined
        ? undefined
        : addDefinitions(this, deployment, props.definitions, props.secrets);
    // What the definitions set going needs the functions, and the tables need their first records.
    defined?.run.node.addDependency(
      ...Object.values(this.functions).map(({ node }) => node.scope as Construct),
    );
    const imports = connectTransports(props.transports ?? {}, {
      administrators: [this.functions.admin, ...(defined ? [defined.lambda] : [])],
      push: push.worker,
      importer,
      state: this.state,
    });
    if (deployment.metricsName) {
      const { sweep, 'fan-out': fanOut } = this.functions;
      this.monitoring = new Monitoring(this, props.monitoring || {}, {
        name: deployment.metricsName,
        api: this.api,
        state: this.state,
        eventBus: this.eventBus,
        rules: this.#wakeUps,
        imports,
        workers: { 'fan-out': fanOut, push: push.lambda, import: importer.lambda, sweep },
      });
    }
  }

  #addApi(defaultAuthorizer?: IHttpRouteAuthorizer): HttpApi {
    const integrate = (name: keyof typeof routesOf) =>
      new HttpLambdaIntegration(name, this.functions[name], {
        // The permission for a whole API needs a method and a path, which the default route lacks.
        scopePermissionToRoute: name === 'admin',
      });
    const integrations = {
      send: integrate('send'),
      receive: integrate('receive'),
      settle: integrate('settle'),
      admin: integrate('admin'),
    };
    // The administration function takes every other path, so that a wrong one gets a problem document.
    const api = new HttpApi(this, 'Api', {
      apiName: Names.uniqueId(this),
      defaultIntegration: integrations.admin,
      defaultAuthorizer,
    });
    for (const [name, routes] of Object.entries(routesOf) as [keyof typeof routesOf, Route[]][]) {
      const byKey = new Map(
        routes.map((route) => [`${route.method} ${route.gatewayPath ?? route.path}`, route]),
      );
      for (const { method, gatewayPath, access, takesKeys, ...route } of byKey.values()) {
        const path = gatewayPath ?? route.path;
        const authorizer =
          defaultAuthorizer && (access === 'anyone' || takesKeys)
            ? new HttpNoneAuthorizer()
            : undefined;
        if (name === 'admin' && !authorizer) continue;
        api.addRoutes({
          path,
          methods: [method as HttpMethod],
          integration: integrations[name],
          authorizer,
        });
      }
    }
    Validations.of(api).acknowledge(
      {
        id: 'AwsSolutions-APIG1',
        reason: 'A log line for each request would cost more than the message.',
      },
      {
        id: 'AwsSolutions-APIG4',
        reason:
          'Each function checks the API key before it routes. An authorizer would add an invocation.',
      },
    );
    return api;
  }

  /** A function that an event wakes. Its work stays in the due-work list, so the next minute is the retry. */
  #addWorker(
    name: FunctionName,
    types: [WakeUp['type'], ...WakeUp['type'][]],
    deployment: Deployment,
  ) {
    const worker = new BrokerFunction(this, name, deployment, Duration.minutes(2));
    const { lambda } = worker;
    lambda.configureAsyncInvoke({ retryAttempts: 0, maxEventAge: Duration.minutes(1) });
    const targets = [new LambdaTarget(lambda, { retryAttempts: 2 })];
    const eventPattern = { source: [EVENT_SOURCE], detailType: types };
    this.#wakeUps.push(
      new Rule(this, types[0], { eventBus: this.eventBus, eventPattern, targets }),
    );
    return { worker, lambda, targets };
  }

  #addSweep(deployment: Deployment): LambdaFunction {
    const { lambda, targets } = this.#addWorker('sweep', ['WorkDue'], deployment);
    new Rule(this, 'EveryMinute', { schedule: Schedule.rate(Duration.minutes(1)), targets });
    return lambda;
  }

  #addSetup(deployment: Deployment, keyVersion: string): LambdaFunction {
    const { administratorKey, destinationsTable, messagesTable, retain } = this.state;
    const setup = new BrokerFunction(this, 'setup', deployment, Duration.minutes(5));
    setup.allow('secretsmanager', ['GetSecretValue'], administratorKey.secretArn);
    // Listing cannot be narrowed to a prefix.
    if (!retain)
      setup.allow(
        'sqs',
        ['ListQueues'],
        Stack.of(this).formatArn({ service: 'sqs', resource: '*' }),
      );
    new CustomResource(setup, 'Run', {
      serviceToken: setup.lambda.functionArn,
      serviceTimeout: Duration.minutes(6),
      properties: {
        SecretArn: administratorKey.secretArn,
        KeyVersion: keyVersion,
        // A table that is replaced must be set up again.
        Tables: [destinationsTable.tableName, messagesTable.tableName],
        // The FIFO queues of group tokens.
        DeletesTurnQueues: String(!retain),
      },
    });
    Validations.of(setup).acknowledge({
      id: 'CloudFormation-Validate::W9003',
      reason: 'The CDK itself writes ServiceTimeout as a string.',
    });
    return setup.lambda;
  }
}
