import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import { METRICS_NAMESPACE, metricNameOf } from '../../api/values/metric-names.ts';
import type { Broker } from '../../broker.ts';
import { SECOND_MS } from '../../limits.ts';
import { causesOf } from '../../log.ts';
import { metricsOf } from '../../storage/metrics.ts';
import type { Environment } from './environment.ts';

/** A log line for each request would cost more than its message. */
const FLUSH_EVERY_MS = 10 * SECOND_MS;

let logger: Logger | undefined;

export function logWarning(message: string, cause?: unknown): void {
  // Most instances never need it, and it would slow each cold start.
  logger ??= new Logger({ serviceName: 'busway' });
  logger.warn(message, { causes: causesOf(cause) });
}

type Figures = Record<string, number>;

/** One line in the embedded metric format. */
export function emit(figures: Figures, dimensions: Record<string, string> = {}): void {
  const { BUSWAY_METRICS: deployment } = process.env as unknown as Environment;
  if (!deployment || Object.keys(figures).length === 0) return;
  // The service is a dimension, so all functions must give the same.
  const metrics = new Metrics({ namespace: METRICS_NAMESPACE, serviceName: deployment });
  for (const [name, value] of Object.entries(dimensions)) metrics.addDimension(name, value);
  for (const [name, value] of Object.entries(figures))
    metrics.addMetric(name, /Age$|Lag$/.test(name) ? 'Seconds' : 'Count', value);
  metrics.publishStoredMetrics();
}

function flush(broker: Broker): void {
  const [totals, byReason]: [Figures, Figures] = [{}, {}];
  for (const { counts } of metricsOf(broker).values()) {
    for (const [counter, amount] of Object.entries(counts)) {
      const [name = '', reason] = metricNameOf(counter).split(':');
      totals[name] = (totals[name] ?? 0) + amount;
      if (reason) byReason[reason] = (byReason[reason] ?? 0) + amount;
    }
  }
  metricsOf(broker).clear();
  emit(totals);
  for (const [reason, Discarded] of Object.entries(byReason)) emit({ Discarded }, { reason });
}

type Handler = (event: never, context: never) => unknown;

/** Lambda freezes a function between calls, so the counters leave at the end of one. */
export function reporting(broker: Broker, handler: Handler): Handler {
  let flushedAt = 0;
  return async (event, context) => {
    try {
      return await handler(event, context);
    } finally {
      if (metricsOf(broker).size > 0 && broker.clock.now() - flushedAt >= FLUSH_EVERY_MS) {
        flushedAt = broker.clock.now();
        flush(broker);
      }
    }
  };
}
