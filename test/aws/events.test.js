import { randomUUID } from 'node:crypto';
import {
  CreateEventBusCommand,
  EventBridgeClient,
  PutRuleCommand,
  PutTargetsCommand,
} from '@aws-sdk/client-eventbridge';
import { CreateQueueCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect, inject, test } from 'vitest';
import { EventBridgeEvents } from '../../shared/adapters/aws/event-bridge.ts';
import { assemblyOf } from '../rig/deploy.js';
import { ACCOUNT, clientOptions, REGION } from '../rig/environment.js';
import { readTemplate, resourcesOf } from '../support/templates.js';

test("on LocalStack, a wake-up matches the construct's own rule", async () => {
  const options = clientOptions(inject('rig').localStack);
  const events = new EventBridgeClient(options);
  const sqs = new SQSClient({ ...options, useQueueUrlAsEndpoint: false });
  const name = `contract-${randomUUID()}`;
  const rules = resourcesOf(readTemplate(assemblyOf('dev'), 'Busway-dev-Broker'), 'Events::Rule');
  const EventPattern = JSON.stringify(
    rules.find(({ Properties }) => Properties.EventPattern?.['detail-type']?.[0] === 'WorkDue')
      .Properties.EventPattern,
  );
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: name }));
  await events.send(new CreateEventBusCommand({ Name: name }));
  await events.send(new PutRuleCommand({ Name: name, EventBusName: name, EventPattern }));
  const Targets = [{ Id: 'queue', Arn: `arn:aws:sqs:${REGION}:${ACCOUNT}:${name}` }];
  await events.send(new PutTargetsCommand({ Rule: name, EventBusName: name, Targets }));

  await new EventBridgeEvents(name, options).publish({ type: 'WorkDue' });
  const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds: 20 }));
  expect(JSON.parse(Messages[0].Body).detail).toEqual({ type: 'WorkDue' });
});
