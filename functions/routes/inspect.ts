import { DESTINATION } from '../../shared/api/values/paths.ts';
import { inspectOperations as inspect } from '../../shared/operations/admin/inspect.ts';
import { orBare } from '../http/bare.ts';
import { alsoOnSubscriptions, route } from '../http/route.ts';

export const inspectRoutes = alsoOnSubscriptions([
  route('GET', `${DESTINATION}/messages`, inspect.browse, orBare({ limit: 1 })),
  route('GET', `${DESTINATION}/stats`, inspect.stats),
  route('GET', `${DESTINATION}/diagnosis`, inspect.diagnose),
  route('GET', `${DESTINATION}/dump`, inspect.dump),
  route('POST', `${DESTINATION}/load`, inspect.load, {
    headers: ['Idempotency-Key'],
    statuses: [201],
  }),
  route('POST', `${DESTINATION}/purge`, inspect.purge),
  route('POST', `${DESTINATION}/redrive`, inspect.redrive),
  route('GET', `${DESTINATION}/exceptions`, inspect.browseExceptions),
  route('GET', `${DESTINATION}/exceptions/count`, inspect.countExceptions),
  route('POST', `${DESTINATION}/exceptions/purge`, inspect.purgeExceptions),
  route('POST', `${DESTINATION}/exceptions/redrive`, inspect.redriveExceptions),
]);
