import { InvokeCommand, LambdaClient, ListFunctionsCommand } from '@aws-sdk/client-lambda';
import { expect } from 'vitest';
import { METRICS_SNAPSHOT } from '../../shared/api/values/metric-names.ts';
import { ACCOUNT, clientOptions, REGION } from '../rig/environment.js';
import { comesToHold, rig, test } from '../support/behaviour.js';

test('the example consumer books an order, and fails what is none', async ({ bus }) => {
  await bus.part('transports', 'book', {
    type: 'lambda',
    address: `arn:aws:lambda:${REGION}:${ACCOUNT}:function:RigExample`,
  });
  const queue = await bus.queue({
    push: { transport: 'book', batchSize: 10 },
    maxFailedDeliveries: 1,
  });
  await queue.send(['{"order": 4711}', 'nonsense']);
  await comesToHold(bus.system, ['nonsense']);
  await comesToHold(queue, []);
});

/** Calls a function with the event that `eventFor` makes of its environment. It must not fail. */
async function logOf(name, eventFor) {
  const lambda = new LambdaClient(clientOptions(rig.miniStack));
  const { Functions } = await lambda.send(new ListFunctionsCommand({}));
  const { FunctionName, Environment } = Functions.find(
    ({ Description }) => Description === `Busway: ${name}`,
  );
  const Payload = JSON.stringify(eventFor(Environment.Variables));
  const { FunctionError, LogResult } = await lambda.send(
    new InvokeCommand({ FunctionName, Payload, LogType: 'Tail' }),
  );
  expect(FunctionError).toBeUndefined();
  return Buffer.from(LogResult, 'base64').toString();
}

test('the metrics snapshot logs the gauges that the alarms watch', async ({ bus }) => {
  await (await bus.queue()).send('x');
  expect(await logOf('sweep', () => METRICS_SNAPSHOT)).toMatch(
    /"Namespace":"Busway".*"Depth":[1-9]/,
  );
});

test('a refused import is logged as the metric that its alarm watches', async () => {
  const log = await logOf('import', ({ BUSWAY_IMPORTS }) => ({
    Records: [
      { messageId: '1', body: 'not an event', eventSourceARN: JSON.parse(BUSWAY_IMPORTS)[1].arn },
    ],
  }));
  expect(log).toMatch(/"Namespace":"Busway".*"FailedImports":1/);
});
