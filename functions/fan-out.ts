import middy from '@middy/core';
import type { EventBridgeEvent } from 'aws-lambda';
import { awsBroker } from '../shared/adapters/aws/broker.ts';
import { reporting } from '../shared/adapters/aws/telemetry.ts';
import { SECOND_MS } from '../shared/limits.ts';
import { within } from '../shared/ports/clock.ts';
import type { OutboxReady } from '../shared/ports/events.ts';
import { drain } from '../shared/workers/drains/drain.ts';
import { fanOut } from '../shared/workers/drains/fan-out.ts';

const broker = awsBroker();

/** What is left after this is in the due-work list, so the sweep goes on with it. */
const TIME_LIMIT_MS = 90 * SECOND_MS;

const work = middy<EventBridgeEvent<OutboxReady['type'], OutboxReady>>().handler(
  async ({ detail }) => {
    await drain(broker, [fanOut], detail, within(broker.clock, TIME_LIMIT_MS));
  },
);

export const handler = reporting(broker, work);
