import middy from '@middy/core';
import type { EventBridgeEvent } from 'aws-lambda';
import { awsBroker } from '../shared/adapters/aws/broker.ts';
import { reporting } from '../shared/adapters/aws/telemetry.ts';
import { SECOND_MS } from '../shared/limits.ts';
import type { OutboxReady } from '../shared/ports/events.ts';
import { drainOutbox } from '../shared/workers/drains/fan-out.ts';

const broker = awsBroker();

/** What is left after this is in the due-work list, so the sweep goes on with it. */
const BUDGET_MS = 90 * SECOND_MS;

const work = middy<EventBridgeEvent<OutboxReady['type'], OutboxReady>>().handler(
  async ({ detail }) => {
    await drainOutbox(broker, detail.outbox, broker.clock.now() + BUDGET_MS);
  },
);

export const handler = reporting(broker, work);
