import { BUS, DESTINATION } from '../../shared/api/values/paths.ts';
import { receiveOperations } from '../../shared/operations/messages/receive.ts';
import { orBare } from '../http/bare.ts';
import { alsoOnSubscriptions, route } from '../http/route.ts';
import { mqReceiveRoute } from '../mq-rest/get.ts';

const { receive, request, listen } = receiveOperations;

export const receiveRoutes = [
  ...alsoOnSubscriptions([route('POST', `${DESTINATION}/receive`, receive, orBare({ max: 1 }))]),
  mqReceiveRoute,
  route('POST', `${DESTINATION}/request`, request, { headers: ['Idempotency-Key'] }),
  route('GET', `${BUS}/channels/{name}/messages`, listen),
];
