import { once } from 'node:events';
import { Agent, createServer, request as forward } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { faults } from './faults.js';

const ITEM_ACTIONS = { Put: 'PutItem', Update: 'UpdateItem', Delete: 'DeleteItem', Get: 'GetItem' };
const OBJECT_ACTIONS = { PUT: 'PutObject', GET: 'GetObject', DELETE: 'DeleteObject' };

function dynamoCall(action, { TableName, Key, Item }) {
  // Only the kind of key matters to a policy.
  const leadingKey = (Key ?? Item)?.pk.S.replace(/#.*/, '#').replace(
    /^[\da-f-]{36}@.*/,
    'partition',
  );
  return { action: `dynamodb:${action}`, resource: TableName, leadingKey };
}

/** The IAM actions that one request needs, each with the name of its resource. */
function needsOf({ method, url, headers }, bytes) {
  const service = /Credential=[^/]+\/\d+\/[^/]+\/([^/]+)/.exec(headers.authorization)[1];
  if (service === 's3')
    return [{ action: `s3:${OBJECT_ACTIONS[method]}`, resource: `${url.split('/')[1]}/object` }];
  if (service === 'lambda')
    return [
      {
        action: 'lambda:InvokeFunction',
        resource: decodeURIComponent(url).split('/')[3].split(':').at(-1),
      },
    ];
  const operation = headers['x-amz-target'].split('.')[1];
  const input = JSON.parse(bytes);
  if (input.TransactItems) {
    return input.TransactItems.flatMap(Object.entries).map(([kind, item]) =>
      dynamoCall(ITEM_ACTIONS[kind] ?? kind, item),
    );
  }
  if (service === 'dynamodb') return [dynamoCall(operation, input)];
  const resource =
    input.QueueUrl?.split('/').at(-1) ??
    input.QueueName ??
    input.Entries?.[0].EventBusName ??
    input.SecretId ??
    '*';
  return [{ action: `${service}:${operation}`, resource }];
}

/**
 * No emulator enforces IAM, so the functions call AWS through this proxy, which notes what each needs.
 * `/_faults/SEED` also has it inject faults, until `/_calm`, which answers with their counts.
 */
export async function startRecorder(port) {
  const calls = new Set();
  const agent = new Agent({ keepAlive: true, timeout: 4000 });
  let storm;

  async function passOn({ method, url: path, headers: { expect, ...given } }, bytes) {
    const headers = {
      ...given,
      ...(given['content-length'] && { 'content-length': bytes.length }),
    };
    const upstream = forward({ host: '127.0.0.1', port, method, path, headers, agent });
    const [answer] = await once(upstream.on('error', () => {}).end(bytes), 'response');
    return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
  }

  async function answerTo(request) {
    const [, command, seed] = request.url.split('/');
    if (command === '_calls') return { status: 200, body: `[${[...calls]}]` };
    if (command === '_faults' || command === '_calm') {
      const body = JSON.stringify(storm?.struck ?? {});
      storm = seed && faults(seed);
      return { status: 200, body };
    }
    const bytes = await buffer(request);
    const caller = /app\/busway-([a-z]+(?:-[a-z]+)*)/.exec(request.headers['user-agent'])?.[1];
    for (const need of caller ? needsOf(request, bytes) : [])
      calls.add(JSON.stringify({ caller, ...need }));
    const serve = (body) => passOn(request, body).catch(() => undefined);
    return caller && storm ? storm.around(request, bytes, serve) : serve(bytes);
  }

  const server = createServer(async (request, response) => {
    const answer = await answerTo(request);
    if (answer) response.writeHead(answer.status, answer.headers).end(answer.body);
    else response.destroy();
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const services = ['DYNAMODB', 'S3', 'SQS', 'EVENTBRIDGE', 'LAMBDA', 'SECRETS_MANAGER'];
  return {
    url,
    environment: Object.fromEntries(
      services.map((service) => [`AWS_ENDPOINT_URL_${service}`, url]),
    ),
    stop() {
      server.close().closeAllConnections();
    },
  };
}
