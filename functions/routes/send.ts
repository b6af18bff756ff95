import { rawSendQuery } from '../../shared/api/schemas/messages.ts';
import { BUS, DESTINATION } from '../../shared/api/values/paths.ts';
import { limits } from '../../shared/limits.ts';
import { sendOperations } from '../../shared/operations/messages/send.ts';
import { text } from '../../shared/validation/fields.ts';
import { parse } from '../../shared/validation/parse.ts';
import { route } from '../http/route.ts';
import { mqSendRoutes } from '../mq-rest/put.ts';
import { importRoute } from './import.ts';

const { send, sendRaw, transact, transmit } = sendOperations;

/** What curl says of any body, so it tells nothing about this one. */
const CURL_DEFAULT = 'application/x-www-form-urlencoded';
const MEDIA_TYPE = text(limits.headerLength);

const mediaTypeIn = (header: string | undefined) =>
  header && header !== CURL_DEFAULT ? parse(MEDIA_TYPE, header, 'Content-Type') : undefined;

export const sendRoutes = [
  importRoute,
  ...mqSendRoutes,
  route('POST', `${BUS}/links/{name}/messages`, transmit, { takesKeys: true }),
  route('POST', `${DESTINATION}/messages`, send, { headers: ['Idempotency-Key'], statuses: [201] }),
  route('POST', `${DESTINATION}/messages/raw`, sendRaw, {
    headers: ['Idempotency-Key'],
    query: rawSendQuery,
    body: 'bytes',
    statuses: [201],
    input: ({ headers }, query, bytes) => ({
      ...query,
      bytes,
      mediaType: mediaTypeIn(headers['content-type']),
    }),
  }),
  route('POST', `${BUS}/transactions`, transact, { headers: ['Idempotency-Key'] }),
];
