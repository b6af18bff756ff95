import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Busway, BuswayState } from 'busway/cdk';
import { AwsSolutionsChecks } from 'cdk-nag';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ALARMS } from '../../cli/cost/estimate.ts';
import { addStacks } from '../../dist/infra/stacks.js';
import { routesOf } from '../../functions/routes/all.ts';
import { isolatedFrom, root } from '../rig/environment.js';
import { run } from '../rig/processes.js';
import { refusal } from '../support/behaviour.js';
import { scratchFolder } from '../support/embedded.js';
import { readTemplate, resourcesOf } from '../support/templates.js';

const folder = scratchFolder();
const stacks = {};

/** Runs the app as the CDK does. cdk-nag is part of it, and fails it on any finding. */
async function synthesise(env) {
  const CDK_OUTDIR = join(folder.path, String(env));
  mkdirSync(CDK_OUTDIR);
  const CDK_CONTEXT_JSON = JSON.stringify({ ...(await import('../../cdk.json')).context, env });
  await run(process.execPath, [join(root, 'dist/infra/app.js')], {
    env: { ...isolatedFrom('http://127.0.0.1:1'), CDK_OUTDIR, CDK_CONTEXT_JSON },
  });
  return {
    state: readTemplate(CDK_OUTDIR, `Busway-${env}-State`),
    broker: readTemplate(CDK_OUTDIR, `Busway-${env}-Broker`),
  };
}

beforeAll(async () => {
  [stacks.dev, stacks.prod] = await Promise.all(['dev', 'prod'].map(synthesise));
});
afterAll(folder.remove);

test('an environment must be named', async () => {
  expect((await refusal(synthesise('staging'))).message).toContain('-c env=dev, or -c env=prod');
});

test.for([
  ['dev', 'Delete'],
  ['prod', 'Retain'],
])('the state of %s has the deletion policy %s', ([env, policy]) => {
  const { state, broker } = stacks[env];
  const types = ['DynamoDB::Table', 'S3::Bucket', 'SecretsManager::Secret'];
  expect(
    types.flatMap((type) => resourcesOf(state, type)).map(({ DeletionPolicy }) => DeletionPolicy),
  ).toEqual(Array(4).fill(policy));
  expect(types.flatMap((type) => resourcesOf(broker, type))).toEqual([]);
  expect(
    resourcesOf(broker, 'CloudFormation::CustomResource')[0].Properties.DeletesTurnQueues,
  ).toBe(String(policy === 'Delete'));
});

test('both tables are encrypted, recoverable, and have no secondary index', () => {
  for (const { Properties } of resourcesOf(stacks.prod.state, 'DynamoDB::Table')) {
    expect(Properties).toMatchObject({
      SSESpecification: { SSEEnabled: true },
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      DeletionProtectionEnabled: true,
    });
    expect(Properties.GlobalSecondaryIndexes).toBeUndefined();
  }
});

test('the API has a route for each operation on messages, and the sweep runs each minute', () => {
  const { broker } = stacks.prod;
  const expected = ['send', 'receive', 'settle']
    .flatMap((name) => routesOf[name])
    .map(({ method, path, gatewayPath = path }) => `${method} ${gatewayPath}`);
  expect(
    resourcesOf(broker, 'ApiGatewayV2::Route')
      .map(({ Properties }) => Properties.RouteKey)
      .sort(),
  ).toEqual(['$default', ...expected].sort());
  expect(
    resourcesOf(broker, 'Events::Rule').map(({ Properties }) => Properties.ScheduleExpression),
  ).toContain('rate(1 minute)');
  for (const { Properties } of resourcesOf(broker, 'Lambda::Function')) {
    expect(Properties).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'] });
  }
});

test("no action has a wildcard, and no resource but the payloads and the broker's own FIFO queues", () => {
  const { broker } = stacks.prod;
  const statements = resourcesOf(broker, 'IAM::Policy').flatMap(
    ({ Properties }) => Properties.PolicyDocument.Statement,
  );
  expect(
    statements.flatMap(({ Action }) => Action).filter((action) => action.includes('*')),
  ).toEqual([]);
  const wildcards = statements
    .flatMap(({ Resource }) => Resource)
    .map((one) => JSON.stringify(one))
    .filter((text) => text.includes('*'));
  expect(
    wildcards.filter((text) => !/Payloads.*"\/\*"|:busway-[\da-f]{12}-\*"/.test(text)),
  ).toEqual([]);
  expect(
    resourcesOf(broker, 'IAM::Role').flatMap(
      ({ Properties }) => Properties.ManagedPolicyArns ?? [],
    ),
  ).toEqual([]);
});

test("the default route's permission does not ask for a method and a path, which it lacks", () => {
  const permissions = resourcesOf(stacks.prod.broker, 'Lambda::Permission');
  const admin = permissions.filter(({ Properties }) =>
    JSON.stringify(Properties.FunctionName).includes('Admin'),
  );
  expect(admin.map(({ Properties }) => Properties.SourceArn['Fn::Join'][1].at(-1))).toEqual([
    '/*/*',
  ]);
});

test('transports open only what was handed over, to the push function alone, and pass cdk-nag', () => {
  const app = new App({ outdir: join(folder.path, 'transports') });
  const stack = new Stack(app, 'Own');
  const arn = 'arn:aws:lambda:us-east-1:111111111111:function:ship';
  const imports = [
    {
      transport: 'orders',
      eventBus: EventBus.fromEventBusName(stack, 'Bus', 'shop'),
      eventPattern: { source: ['shop'] },
    },
  ];
  new Busway(stack, 'Broker', {
    transports: { functions: [LambdaFunction.fromFunctionArn(stack, 'Ship', arn)], imports },
  });
  const nag = new AwsSolutionsChecks(app);
  const policies = resourcesOf(Template.fromStack(stack).toJSON(), 'IAM::Policy').filter((policy) =>
    JSON.stringify(policy).includes(arn),
  );
  expect(policies.map(({ id }) => id)).toEqual([expect.stringContaining('Push')]);
  expect(nag.validateScope(app).violations).toEqual([]);
});

test('the construct works without props, and reports every mistake together', () => {
  const stack = new Stack(new App({ outdir: join(folder.path, 'own') }));
  new Busway(stack, 'Broker');
  Template.fromStack(stack).allResources('AWS::DynamoDB::Table', { DeletionPolicy: 'Retain' });
  const wrong = new Busway(new Stack(new App({ outdir: join(folder.path, 'wrong') })), 'Broker', {
    blobThresholdBytes: 1e6,
    memorySize: 128,
  });
  expect(wrong.node.validate()).toHaveLength(2);
});

const MQ = '/ibmmq/rest/{version}/messaging/qmgr/{bus}';

function ownStacks(name, overrides) {
  const app = new App({ outdir: join(folder.path, name), context: { env: 'prod' } });
  addStacks(app, overrides, (stack) => ({
    transports: {
      imports: [
        {
          transport: 'shop',
          eventBus: EventBus.fromEventBusName(stack, 'Bus', 'shop'),
          eventPattern: { source: ['shop'] },
        },
      ],
    },
    definitions: {
      buses: { shop: { transports: { hook: { type: 'http', secret: { secret: 'HOOK' } } } } },
    },
    secrets: { HOOK: Secret.fromSecretNameV2(stack, 'Hook', 'hook') },
  }));
  const [state, broker] = ['State', 'Broker'].map((part) =>
    Template.fromStack(app.node.findChild(`Busway-prod-${part}`)).toJSON(),
  );
  expect(new AwsSolutionsChecks(app).validateScope(app).violations).toEqual([]);
  return { state, broker };
}

test.for([
  ['AWS_IAM', { method: 'iam', administrators: ['arn:aws:iam::111111111111:role/Ops'] }],
  [
    'JWT',
    { method: 'jwt', issuer: 'https://id.example', audience: ['busway'], administrators: ['ops'] },
  ],
])(
  'with %s, only the health check and the routes that take keys get past the gateway unchecked',
  ([type, authentication]) => {
    const routes = resourcesOf(ownStacks(type, { authentication }).broker, 'ApiGatewayV2::Route');
    expect(
      routes
        .flatMap(({ Properties }) =>
          Properties.AuthorizationType === type ? [] : Properties.RouteKey,
        )
        .sort(),
    ).toEqual([
      `DELETE ${MQ}/queue/{proxy+}`,
      'GET /health',
      `GET ${MQ}/queue/{proxy+}`,
      `POST ${MQ}/queue/{proxy+}`,
      `POST ${MQ}/topic/{proxy+}`,
      'POST /v1/buses/{bus}/links/{name}/messages',
    ]);
    const nobody = new Busway(
      new Stack(new App({ outdir: join(folder.path, 'nobody') })),
      'Broker',
      {
        authentication: { ...authentication, administrators: [] },
      },
    );
    expect(nobody.node.validate()).toEqual([expect.stringContaining('administrators')]);
  },
);

test("an environment's own key version reaches the setup", () => {
  const { broker } = ownStacks('rotated', { administratorKeyVersion: '2' });
  const resources = resourcesOf(broker, 'CloudFormation::CustomResource');
  expect(resources.flatMap(({ Properties }) => Properties.KeyVersion ?? [])).toEqual(['2']);
});

test('a transport may have two sources, whether or not they name the default bus', () => {
  const stack = new Stack(new App({ outdir: join(folder.path, 'sources') }));
  const eventBus = EventBus.fromEventBusName(stack, 'Bus', 'shop');
  const source = { transport: 'shop', eventBus, eventPattern: { source: ['shop'] } };
  new Busway(stack, 'Broker', { transports: { imports: [source, { ...source, bus: 'default' }] } });
  Template.fromStack(stack).resourceCountIs('AWS::Lambda::EventSourceMapping', 2);
});

test('a customer-managed key encrypts all that is stored, and every function can use it', () => {
  const { state, broker } = ownStacks('kms', { customerManagedKey: true });
  const [{ id, Properties }] = resourcesOf(state, 'KMS::Key');
  const types = [
    'DynamoDB::Table',
    'S3::Bucket',
    'SecretsManager::Secret',
    'Logs::LogGroup',
    'Events::EventBus',
    'SQS::Queue',
    'Lambda::Function',
    'IAM::Policy',
  ];
  for (const type of types) {
    const resources = [state, broker].flatMap((template) => resourcesOf(template, type));
    expect([
      type,
      resources.length > 0,
      resources.filter((one) => !JSON.stringify(one).includes(id)),
    ]).toEqual([type, true, []]);
  }
  expect(JSON.stringify(Properties.KeyPolicy)).toMatch(/logs\..*events\.amazonaws\.com/);
});

test('definitions stay out of the template, and their mistakes stop the synthesis', () => {
  function templateWith(bus) {
    const stack = new Stack(new App({ outdir: join(folder.path, 'definitions') }), 'App');
    new Busway(stack, 'Broker', { definitions: { buses: { shop: bus } } });
    return JSON.stringify(Template.fromStack(stack).toJSON());
  }
  const queues = (count) => ({
    destinations: Object.fromEntries(
      Array.from({ length: count }, (_, index) => [`q${index}`, {}]),
    ),
  });
  const [few, many] = [1, 5000].map((count) => templateWith(queues(count)));
  expect([few.length === many.length, few === many]).toEqual([true, false]);
  expect(() => templateWith({ destinations: { q: { maxMesages: 1 } } })).toThrow('"maxMessages"');
  expect(() => templateWith({ links: { far: { apiKey: 'bw_key' } } })).toThrow(
    'a secret written out',
  );
  expect(() => templateWith({ links: { far: { apiKey: { secret: 'FAR' } } } })).toThrow(
    'needs the secret "FAR"',
  );
});

test('the alarms tell a topic, watch the metrics that the functions emit, and can be left out', () => {
  function templateWith(monitoringIn) {
    const stack = new Stack(new App({ outdir: join(folder.path, 'monitoring') }), 'App');
    new Busway(stack, 'Broker', { monitoring: monitoringIn(stack) });
    return Template.fromStack(stack).toJSON();
  }
  const template = templateWith((stack) => ({
    alarmTopic: new Topic(stack, 'Ops'),
    exceptionDepth: 7,
  }));
  const alarms = resourcesOf(template, 'CloudWatch::Alarm').map(({ Properties }) => Properties);
  expect(
    alarms.filter(({ AlarmActions, MetricName }) => AlarmActions.length === 1 && MetricName),
  ).toHaveLength(ALARMS);
  const sweep = resourcesOf(template, 'Lambda::Function').find(({ id }) =>
    id.includes('Sweep'),
  ).Properties;
  expect(alarms.find(({ MetricName }) => MetricName === 'ExceptionDepth')).toMatchObject({
    Namespace: 'Busway',
    Threshold: 7,
    Dimensions: [{ Name: 'service', Value: sweep.Environment.Variables.BUSWAY_METRICS }],
  });
  expect(sweep.LoggingConfig.SystemLogLevel).toBe('WARN');
  expect(resourcesOf(template, 'CloudWatch::Dashboard')).toHaveLength(1);
  expect(JSON.stringify(templateWith(() => false))).not.toMatch(/AWS::CloudWatch|BUSWAY_METRICS/);
});

test('whatever reads payloads can read their old versions, where the bucket keeps them', () => {
  const allowedTo = (env, action) =>
    resourcesOf(stacks[env].broker, 'IAM::Policy')
      .filter((policy) => JSON.stringify(policy).includes(`"s3:${action}"`))
      .map(({ id }) => id);
  expect(allowedTo('prod', 'GetObject')).toHaveLength(8);
  for (const action of ['GetObjectVersion', 'ListBucketVersions']) {
    expect(allowedTo('prod', action)).toEqual(allowedTo('prod', 'GetObject'));
    expect(allowedTo('dev', action)).toEqual([]);
  }
});

test.for([
  [true, 'Retain'],
  [false, 'Delete'],
])("an import's queues raise alarms, and go as the state does (retain: %s)", ([retain, policy]) => {
  const stack = new Stack(new App({ outdir: join(folder.path, `imports-${retain}`) }));
  const eventBus = EventBus.fromEventBusName(stack, 'Bus', 'shop');
  new Busway(stack, 'Broker', {
    state: new BuswayState(stack, 'State', { retain }),
    transports: {
      imports: [{ transport: 'orders', eventBus, eventPattern: { source: ['shop'] } }],
    },
  });
  const template = Template.fromStack(stack);
  const queues = resourcesOf(template.toJSON(), 'SQS::Queue');
  expect(queues.map(({ DeletionPolicy }) => DeletionPolicy)).toEqual([policy, policy]);
  const refused = queues.find(({ Properties }) => !Properties.RedrivePolicy);
  for (const metric of [
    { Namespace: 'Busway', MetricName: 'FailedImports', Statistic: 'Sum' },
    {
      MetricName: 'ApproximateNumberOfMessagesVisible',
      Statistic: 'Maximum',
      Dimensions: [{ Name: 'QueueName', Value: { 'Fn::GetAtt': [refused.id, 'QueueName'] } }],
    },
  ])
    template.hasResourceProperties('AWS::CloudWatch::Alarm', { ...metric, Threshold: 0 });
});
