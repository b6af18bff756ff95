import middy from '@middy/core';
import type { EventBridgeEvent } from 'aws-lambda';
import { awsBroker } from '../shared/adapters/aws/broker.ts';
import { reporting } from '../shared/adapters/aws/telemetry.ts';
import { SECOND_MS } from '../shared/limits.ts';
import type { ForwardReady, PushReady } from '../shared/ports/events.ts';
import { drainByForwarding } from '../shared/workers/drains/forward.ts';
import { drainByPush } from '../shared/workers/drains/push.ts';

const broker = awsBroker();

/** Leaves time for the last call to a target, within the function's two minutes. */
const BUDGET_MS = 50 * SECOND_MS;

const work = middy<EventBridgeEvent<string, PushReady | ForwardReady>>().handler(
  async ({ detail }) => {
    const deadline = broker.clock.now() + BUDGET_MS;
    const drain = detail.type === 'PushReady' ? drainByPush : drainByForwarding;
    if (await drain(broker, detail.queue, () => broker.clock.now() < deadline))
      await broker.events.publish(detail);
  },
);

export const handler = reporting(broker, work);
