import { route } from '../../functions/http/route.ts';
import { metricsOperations } from '../../shared/operations/admin/metrics.ts';

export const metricsRoute = route('GET', '/metrics', metricsOperations.metrics, {
  reply: (text) => ({
    answer: Buffer.from(text),
    headers: { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' },
  }),
});
