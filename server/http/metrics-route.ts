import { route } from '../../functions/http/route.ts';
import { exposition } from '../../shared/admin/inspection/prometheus.ts';

/** Only one process has all the counters, so AWS has no such route. */
export const metricsRoute = route({
  method: 'GET',
  path: '/metrics',
  operationId: 'metrics',
  access: 'authenticated',
  summary: 'Counters and gauges for Prometheus',
  handle: async ({ broker, caller }) => ({
    answer: Buffer.from(await exposition(broker, caller)),
    headers: { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' },
  }),
});
