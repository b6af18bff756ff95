import { DESTINATION } from '../../shared/api/values/paths.ts';
import { settleOperations } from '../../shared/operations/messages/settle.ts';
import { alsoOnSubscriptions, route } from '../http/route.ts';

const { ack, nack, release, extend, detach } = settleOperations;

export const settleRoutes = alsoOnSubscriptions([
  route('POST', `${DESTINATION}/ack`, ack),
  route('POST', `${DESTINATION}/nack`, nack),
  route('POST', `${DESTINATION}/release`, release),
  route('POST', `${DESTINATION}/extend`, extend),
  route('DELETE', `${DESTINATION}/consumers/{consumer}`, detach),
]);
