import middy from '@middy/core';
import { awsBroker } from '../shared/adapters/aws/broker.ts';
import { emit, reporting } from '../shared/adapters/aws/telemetry.ts';
import { metricsSnapshot, summaryOf } from '../shared/admin/inspection/metrics-snapshot.ts';
import type { METRICS_SNAPSHOT } from '../shared/api/values/metric-names.ts';
import { SECOND_MS } from '../shared/limits.ts';
import { sweep } from '../shared/workers/sweep/sweep.ts';

const broker = awsBroker();

/** Stops before the next minute's sweep starts. */
const BUDGET_MS = 50 * SECOND_MS;

const work = middy<Partial<typeof METRICS_SNAPSHOT>>().handler(async (event) => {
  if (event.metricsSnapshot) {
    const { depth, exceptionDepth, oldestAgeMs, fanOutLagMs } = summaryOf(
      await metricsSnapshot(broker),
    );
    return emit({
      Depth: depth,
      ExceptionDepth: exceptionDepth,
      OldestAge: oldestAgeMs / SECOND_MS,
      FanOutLag: fanOutLagMs / SECOND_MS,
    });
  }
  const { failed } = await sweep(broker, BUDGET_MS);
  // Failing the invocation is what shows in Lambda's error metric.
  if (failed > 0)
    throw new Error(`${failed} jobs failed, and stay in the list for the next sweep.`);
});

export const handler = reporting(broker, work);
