import { InvokeCommand, LambdaClient, ListFunctionsCommand } from '@aws-sdk/client-lambda';
import { expect } from 'vitest';
import { SURVEY } from '../../shared/metrics/names.ts';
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

test('the survey logs the gauges that the alarms watch', async ({ bus }) => {
  await (await bus.queue()).send('x');
  const lambda = new LambdaClient(clientOptions(rig.miniStack));
  const { Functions } = await lambda.send(new ListFunctionsCommand({}));
  const { FunctionName } = Functions.find(({ Description }) => Description === 'Busway: sweep');
  const { FunctionError, LogResult } = await lambda.send(
    new InvokeCommand({ FunctionName, Payload: JSON.stringify(SURVEY), LogType: 'Tail' }),
  );
  expect(FunctionError).toBeUndefined();
  expect(Buffer.from(LogResult, 'base64').toString()).toMatch(
    /"Namespace":"Busway".*"Depth":[1-9]/,
  );
});
