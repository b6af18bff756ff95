import { exposition } from '../../admin/inspection/prometheus.ts';
import { NO_INPUT, ON_THE_DEPLOYMENT, operation } from '../operation.ts';

/** Only one process has all the counts, so AWS does not offer this. */
export const metricsOperations = {
  metrics: operation({
    name: 'metrics',
    summary: 'Counters and gauges for Prometheus',
    params: ON_THE_DEPLOYMENT,
    access: 'authenticated',
    input: NO_INPUT,
    audit: false,
    run: ({ broker, caller }) => exposition(broker, caller),
  }),
};
