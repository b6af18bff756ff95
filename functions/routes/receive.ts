import { listenAnswer, listenQuery } from '../../shared/api/schemas/channels.ts';
import { receiveAnswer, receiveRequest } from '../../shared/api/schemas/delivery.ts';
import { replyAnswer, requestBody } from '../../shared/api/schemas/requests.ts';
import { receive } from '../../shared/messaging/consume/receive.ts';
import { mqPresenter } from '../../shared/messaging/mq/property-control.ts';
import { mqDecoder } from '../../shared/messaging/mq/unpack.ts';
import { listen } from '../../shared/messaging/patterns/listen.ts';
import { request } from '../../shared/messaging/patterns/request.ts';
import { bareReply, wantsBare } from '../http/bare.ts';
import { envelopeIn } from '../http/headers.ts';
import { alsoOnSubscriptions, BUS, DESTINATION, route } from '../http/route.ts';
import { mqReceiveRoute } from '../mq-rest/get.ts';

const queueRoutes = alsoOnSubscriptions([
  route({
    method: 'POST',
    path: `${DESTINATION}/receive`,
    operationId: 'receive',
    access: 'receiver',
    summary: 'Lease the next messages, waiting for one if asked',
    body: receiveRequest,
    answer: receiveAnswer,
    bareType: 'application/octet-stream',
    statuses: [200, 204],
    async handle({ broker, caller, params, body, headers, connection }) {
      const take = (terms?: object) =>
        receive(
          broker,
          caller,
          params,
          { ...body, ...terms },
          { connection, presenterFor: mqPresenter },
        );
      return wantsBare(headers)
        ? bareReply(await take({ max: 1, messageHandle: false }))
        : { answer: await take() };
    },
  }),
]);

export const receiveRoutes = [
  ...queueRoutes,
  mqReceiveRoute,
  route({
    method: 'POST',
    path: `${DESTINATION}/request`,
    operationId: 'request',
    access: 'sender',
    summary: 'Send a message, and wait for its reply',
    headers: ['Idempotency-Key'],
    body: requestBody,
    answer: replyAnswer,
    handle: async ({ broker, caller, params, body, headers, connection }) => ({
      answer: await request(broker, caller, params, body, {
        ...envelopeIn(headers),
        decoder: mqDecoder,
        presenterFor: mqPresenter,
        connection,
      }),
    }),
  }),
  route({
    method: 'GET',
    path: `${BUS}/channels/{name}/messages`,
    operationId: 'listen',
    access: 'receiver',
    summary: "Read a channel from the listener's own cursor",
    query: listenQuery,
    answer: listenAnswer,
    handle: async ({ broker, caller, params, query, connection }) => ({
      answer: await listen(broker, caller, params.bus, params.name, query, connection),
    }),
  }),
];
