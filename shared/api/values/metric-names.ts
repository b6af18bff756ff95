export const METRICS_NAMESPACE = 'Busway';

/** What a rule sends to the sweep function, to have every queue measured instead. */
export const METRICS_SNAPSHOT = { metricsSnapshot: true };
export const SNAPSHOT_EVERY_MINUTES = 5;

export const metricNameOf = (counter: string) =>
  counter.replace(/^./, (first) => first.toUpperCase());
