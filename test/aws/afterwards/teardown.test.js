import { join } from 'node:path';
import { CloudFormationClient, DeleteStackCommand } from '@aws-sdk/client-cloudformation';
import { PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { expect } from 'vitest';
import { Busway } from '../../../client/index.ts';
import { assemblyOf, deploy } from '../../rig/deploy.js';
import { ACCOUNT, clientOptions } from '../../rig/environment.js';
import { busApi, httpApi } from '../../support/api.js';
import { eventually, refusal, rig, test } from '../../support/behaviour.js';
import { runBusway } from '../../support/command.js';
import { turnQueueUrls } from '../../support/deployed.js';
import { scratchFolder } from '../../support/embedded.js';
import { startIssuer } from '../../support/issuer.js';
import { mqDump } from '../../support/mq-dump.js';
import { readTemplate, resourcesOf } from '../../support/templates.js';

test('the definitions in the code are applied, with their secrets and their values of deploy time', async ({
  connect,
}) => {
  const busway = connect({ bus: 'deployed' });
  expect((await busway.transport('consumer').show()).address).toMatch(
    /^arn:.*:function:RigConsumer$/,
  );
  const hook = { type: 'http', secret: `whsec_${'A'.repeat(32)}` };
  expect(
    (await busway.definitions().plan({ buses: { deployed: { transports: { hook } } } })).steps,
  ).toEqual([]);
  await busway.queue('holding').send('kept');
});

test('a redeployment replaces the key and keeps the messages', async ({ api, bus }) => {
  await (await bus.queue({ maintainStrictMessageOrder: true })).send('kept');
  const SecretString = 'bw_the-second-key-of-the-rig';
  const secrets = new SecretsManagerClient(clientOptions(rig.miniStack));
  await secrets.send(new PutSecretValueCommand({ SecretId: rig.secretArn, SecretString }));
  const redeployed = await deploy(rig.miniStack, '-c', 'keyVersion=2');
  expect(await refusal(api.call('GET', bus.path))).toMatchObject({ status: 401 });
  expect(await busApi(httpApi(redeployed), bus.name).at('orders').contents()).toEqual(['kept']);
});

const redeployWith = (overrides) =>
  deploy(rig.miniStack, '-c', 'keyVersion=2', '-c', `overrides=${JSON.stringify(overrides)}`);

test('with IAM, the client and the command line sign, and API Gateway says who they are', async () => {
  const user = `arn:aws:iam::${ACCOUNT}:root`;
  const { url, apiKey } = await redeployWith({
    authentication: { method: 'iam', administrators: [user] },
  });
  const queue = new Busway({ url, iam: {} }).queue('signed / 100%');
  await queue.create();
  await queue.send({ body: 'hello', properties: { n: 1 } });
  const env = { BUSWAY_URL: url, BUSWAY_AUTH: 'iam' };
  expect(
    (await runBusway(['receive', queue.name, '-s', `JMSXUserID = '${user}'`], { env })).stdout,
  ).toBe('hello\n');
  expect(await refusal(new Busway({ url, apiKey }).queue('x').show())).toMatchObject({
    status: expect.toBeOneOf([401, 403]),
  });
  expect((await fetch(`${url}/health`)).status).toBe(200);
});

test('with a JWT issuer, and a customer-managed key, a token names a user and its groups', async ({
  onTestFinished,
}) => {
  const { issuer, sign } = await startIssuer(onTestFinished);
  const authentication = {
    method: 'jwt',
    issuer,
    audience: ['busway'],
    administrators: ['ops'],
    groupsClaim: 'groups',
  };
  const { url } = await redeployWith({ authentication, customerManagedKey: true });
  const ops = new Busway({ url, token: async () => sign({ sub: 'ops' }) });
  await ops.queue('tokens').create({ maintainStrictMessageOrder: true });
  await Promise.all(['connector', 'sender'].map((role) => ops.grant({ group: 'day shift', role })));
  const send = (token) =>
    runBusway(['send', 'tokens', 'hello', '--json'], {
      env: { BUSWAY_URL: url, BUSWAY_TOKEN: token },
    });
  const claims = { sub: 'ann', groups: ['day shift'] };
  const outcomes = await Promise.all(
    [claims, { ...claims, groups: [] }, { ...claims, aud: 'another' }].map((one) =>
      send(sign(one)),
    ),
  );
  expect(outcomes.map(({ stderr }) => stderr && JSON.parse(stderr).code)).toEqual([
    '',
    'Forbidden',
    'Unauthenticated',
  ]);
  expect(await ops.queue('tokens').receive({ max: 10 })).toMatchObject([{ body: 'hello' }]);
});

test("a queue manager's dump deploys as code, and a queue that leaves the code keeps its messages", {
  timeout: 600_000,
}, async ({ onTestFinished }) => {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const file = join(folder.path, 'busway.yaml');
  const input = mqDump({ objects: 1400, authorityRecords: 4500 });
  expect(
    (await runBusway(['import', '--from', 'mqsc', '--bus', 'QM1', '--out', file], { input }))
      .status,
  ).toBe(0);
  const { url, apiKey } = await redeployWith({ customerManagedKey: true, definitions: file });
  const env = { BUSWAY_URL: url, BUSWAY_API_KEY: apiKey };
  expect(await runBusway(['plan', file, '--check'], { env })).toMatchObject({ status: 0 });

  const busway = new Busway({ url, apiKey, bus: 'deployed' });
  const { buses } = await busway.definitions().export(['QM1', 'deployed']);
  expect(Object.keys(buses.QM1.destinations).length).toBeGreaterThan(1000);
  expect(buses.deployed).toEqual({
    destinations: { holding: { type: 'queue', maintainStrictMessageOrder: true } },
  });
  expect(await busway.queue('holding').receive()).toMatchObject([{ body: 'kept' }]);
});

test('deleting a dev stack removes its FIFO queues', async () => {
  expect(await turnQueueUrls(rig)).not.toEqual([]);
  // MiniStack ignores the stack ARN that `cdk destroy` sends.
  await new CloudFormationClient(clientOptions(rig.miniStack)).send(
    new DeleteStackCommand({ StackName: 'Busway-dev-Broker' }),
  );
  await eventually(async () => expect(await turnQueueUrls(rig)).toEqual([]));
});

const glob = (pattern) =>
  new RegExp(`^${pattern.replace(/[.+?^${}()|[\]\\]/g, '\\$&').replaceAll('*', '.*')}$`, 'i');

/** A pattern for the names that a resource in a policy stands for. Physical names hold the logical one. */
function namesOf(resource) {
  if (typeof resource === 'string') return resource.split(':').at(-1);
  if (resource['Fn::Join'])
    return resource['Fn::Join'][1]
      .map((part) => (typeof part === 'string' ? part : namesOf(part)))
      .join('')
      .split(':')
      .at(-1);
  const reference = resource['Fn::ImportValue'] ?? resource['Fn::GetAtt']?.[0] ?? resource.Ref;
  return `*${/Rig(Consumer|Example|Export|Events|Import|Secret)|Destinations|Messages|Payloads|AdministratorKey|BuswayEvents/.exec(reference)?.[0] ?? reference}*`;
}

function allows({ Effect, Action, Resource, Condition }, { action, resource, leadingKey }) {
  const keys = Condition?.['ForAllValues:StringLike']?.['dynamodb:LeadingKeys'];
  return (
    Effect === 'Allow' &&
    [Action].flat().includes(action) &&
    [Resource].flat().some((one) => glob(namesOf(one)).test(resource)) &&
    (!keys || keys.some((key) => glob(key).test(leadingKey)))
  );
}

function statementsByFunction() {
  const template = readTemplate(assemblyOf('dev'), 'Busway-dev-Broker');
  const entries = resourcesOf(template, 'Lambda::Function')
    .filter(({ id }) => id.startsWith('Busway'))
    .map(({ Properties }) => [
      Properties.Environment.Variables.AWS_SDK_UA_APP_ID.replace('busway-', ''),
      resourcesOf(template, 'IAM::Policy')
        .filter((policy) => policy.Properties.Roles[0].Ref === Properties.Role['Fn::GetAtt'][0])
        .flatMap((policy) => policy.Properties.PolicyDocument.Statement),
    ]);
  return Object.fromEntries(entries);
}

const recordedCalls = async () => (await fetch(`${rig.recorder}/_calls`)).json();

test("each function's policy allows every call that it made in this run", async () => {
  const statements = statementsByFunction();
  const calls = await recordedCalls();
  const isAllowed = (call) => statements[call.caller].some((statement) => allows(statement, call));
  expect(new Set(calls.map(({ caller }) => caller))).toEqual(new Set(Object.keys(statements)));
  expect(calls.filter((call) => !isAllowed(call))).toEqual([]);

  const create = calls.find(
    ({ caller, action, resource }) =>
      caller === 'send' && action === 'dynamodb:PutItem' && /Destinations/.test(resource),
  );
  expect(
    [create, { ...create, leadingKey: 'key#' }, { ...create, caller: 'settle' }].map(isAllowed),
  ).toEqual([true, false, false]);
});

test('each function uses every action that it is granted', async () => {
  const calls = await recordedCalls();
  const unused = Object.entries(statementsByFunction()).flatMap(([caller, statements]) =>
    statements
      .flatMap((statement) => [statement.Action].flat().map((Action) => ({ ...statement, Action })))
      // Lambda itself polls the queues that feed the import function.
      .filter(
        ({ Action, Resource }) =>
          !(
            caller === 'import' &&
            Action.startsWith('sqs:') &&
            /RigImport|Buffer/.test(JSON.stringify(Resource))
          ),
      )
      // Lambda writes the logs, and the services call KMS, themselves. Listing only makes S3 admit that an object is missing.
      .filter(({ Action }) => !/^logs:|^kms:|^s3:ListBucket$/.test(Action))
      .filter(
        // The definitions are applied by the administration function's routes, so any call of those may come.
        (statement) =>
          !calls.some(
            (call) =>
              (call.caller === caller || (caller === 'define' && call.caller === 'admin')) &&
              allows(statement, call),
          ),
      )
      .map(({ Action }) => `${caller} ${Action}`),
  );
  expect(unused).toEqual([]);
});
