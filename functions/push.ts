import middy from '@middy/core';
import type { EventBridgeEvent } from 'aws-lambda';
import { awsBroker } from '../shared/adapters/aws/broker.ts';
import { reporting } from '../shared/adapters/aws/telemetry.ts';
import { SECOND_MS } from '../shared/limits.ts';
import { within } from '../shared/ports/clock.ts';
import type { ForwardReady, PushReady } from '../shared/ports/events.ts';
import { drain } from '../shared/workers/drains/drain.ts';
import { forwarding } from '../shared/workers/drains/forward.ts';
import { push } from '../shared/workers/drains/push.ts';

const broker = awsBroker();

/** Leaves time for the last call to a target, within the function's two minutes. */
const TIME_LIMIT_MS = 50 * SECOND_MS;

const work = middy<EventBridgeEvent<string, PushReady | ForwardReady>>().handler(
  async ({ detail }) => {
    const hasTime = within(broker.clock, TIME_LIMIT_MS);
    const result = await drain(broker, [push, forwarding], detail, hasTime);
    if (result === 'outOfTime') await broker.events.publish(detail);
  },
);

export const handler = reporting(broker, work);
