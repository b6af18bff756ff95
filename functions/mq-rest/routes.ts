import { isUtf8 } from 'node:buffer';
import * as z from 'zod/mini';
import { demandAt } from '../../shared/access/demands.ts';
import { tolerate } from '../../shared/broker.ts';
import { DEFAULT_TOPIC_SPACE, openBus } from '../../shared/buses/catalog.ts';
import { detach } from '../../shared/delivery/exclusive.ts';
import { receiveOne } from '../../shared/delivery/receive.ts';
import { settleAt } from '../../shared/delivery/settle.ts';
import { openQueue } from '../../shared/destinations/open.ts';
import type { Address } from '../../shared/destinations/queue.ts';
import { BrokerError, quoted } from '../../shared/errors.ts';
import { browse } from '../../shared/inspection/browse.ts';
import type { BrowsedMessage } from '../../shared/inspection/schemas.ts';
import { limits } from '../../shared/limits.ts';
import type { ShownMessage } from '../../shared/messages/schemas.ts';
import { outgoingMessage } from '../../shared/messages/schemas.ts';
import { send } from '../../shared/messages/send.ts';
import { asStored } from '../../shared/mq/present.ts';
import { bodyFormatOf } from '../../shared/mq/stored-header.ts';
import { randomToken } from '../../shared/storage/ids.ts';
import { fields, fromQuery, integer, optional, text } from '../../shared/validation/fields.ts';
import { parse } from '../../shared/validation/parse.ts';
import { envelopeIn } from '../http/headers.ts';
import type { Reply, Request } from '../http/route.ts';
import { route } from '../http/route.ts';
import type { Version } from './descriptor.ts';
import {
  correlationIdFor,
  correlationIdsMeant,
  descriptorOf,
  idsMeant,
  messageIdFor,
  readDescriptor,
} from './descriptor.ts';
import { MqRefusal, OTHER } from './errors.ts';
import { QUEUE_MANAGER } from './paths.ts';
import { readUserProperties, userPropertiesOf } from './user-properties.ts';

const MESSAGE = `${QUEUE_MANAGER}/queue/{destination}/message` as const;
const ON_A_QUEUE = { takesKeys: true, gatewayPath: `${QUEUE_MANAGER}/queue/{proxy+}` } as const;

const TEXT = /^(text\/(plain|html|xml)|application\/(json|xml))\s*(;\s*charset="?utf-?8"?\s*)?$/i;

/** Clients and gateways refuse larger headers, and by then a destructive get would have taken the message. */
const LONGEST_HEADER = 8 * 1024;

type MqRequest = Pick<Request<'{version}{bus}'>, 'broker' | 'caller' | 'params' | 'headers'>;

function versionOf({ params, headers }: MqRequest, { changes = false, since = 1 } = {}): Version {
  const version = Number(/^v([123])$/.exec(params.version)?.[1]);
  if (!(version >= since))
    throw new BrokerError('RouteNotFound', `This request needs a version from v${since} to v3.`);
  // A page on another site can make a browser send its stored password, but not a header of its own.
  if (changes && headers['ibm-mq-rest-csrf-token'] === undefined) {
    throw new MqRefusal(
      400,
      'MQWB0100E',
      'The header ibm-mq-rest-csrf-token is needed. It may be empty.',
    );
  }
  return version as Version;
}

async function post(
  request: MqRequest,
  version: Version,
  destination: string,
  bytes: Buffer,
  topic?: string,
): Promise<Reply<never>> {
  const {
    broker,
    caller,
    params: { bus },
    headers,
  } = request;
  const contentType = headers['content-type'] ?? '';
  if (!TEXT.test(contentType) || !isUtf8(bytes)) {
    throw new MqRefusal(
      415,
      OTHER,
      'Send UTF-8 as text/plain, text/html, text/xml, application/json or application/xml.',
    );
  }
  const properties =
    version === 3 && headers['ibm-mq-usr'] ? readUserProperties(headers['ibm-mq-usr']) : undefined;
  if (properties && userPropertiesOf(properties).length > LONGEST_HEADER)
    throw new MqRefusal(
      400,
      'MQWB0302E',
      `ibm-mq-usr: Written back, it would be over ${LONGEST_HEADER} characters.`,
    );
  const fields = {
    ...readDescriptor(headers, bus, version),
    properties,
    topic,
    contentType,
    body: bytes.toString(),
  };
  const messages = [parse(outgoingMessage, fields, 'The message')];
  const sent = await send(broker, caller, { bus, destination }, { messages }, envelopeIn(headers));
  return {
    answer: undefined,
    headers: { 'ibm-mq-md-messageId': messageIdFor(sent.messages[0]?.id as string, version) },
  };
}

const selection = {
  messageId: optional('48 hex digits.', text(64)),
  correlationId: optional('48 hex digits or, from v3, text.', text(limits.headerLength)),
};

function criteriaIn(query: { messageId?: string; correlationId?: string }, version: Version) {
  const forms = correlationIdsMeant(query.correlationId, version);
  const selector = `JMSCorrelationID IN (${forms.map((form) => `'${form.replaceAll("'", "''")}'`)})`;
  return {
    ids: idsMeant(query.messageId),
    ...(forms.length > 1 ? { selector } : { correlationId: forms[0] }),
  };
}

const stillSearching = () =>
  new BrokerError('Unavailable', 'The search did not reach the end of the queue in time.');

/** What a get would find, in its order. */
async function look(
  { broker, caller }: MqRequest,
  address: Address,
  criteria: ReturnType<typeof criteriaIn>,
  limit: number,
) {
  const { name, settings } = await openQueue(broker, address);
  if (!settings.receiveAllowed)
    throw new BrokerError('ReceiveNotAllowed', `${quoted(name)} does not deliver messages now.`);
  const deadline = broker.clock.now() + limits.waitMs;
  const found: BrowsedMessage[] = [];
  for (
    let cursor: string | undefined, size = limit;
    found.length < limit;
    size = limits.batchMessages
  ) {
    if (broker.clock.now() > deadline) throw stillSearching();
    const page = await browse(
      broker,
      caller,
      address,
      { ...criteria, limit: size, cursor },
      asStored,
    );
    found.push(...page.messages.filter(({ state }) => state === 'waiting'));
    cursor = page.cursor;
    if (!cursor) break;
  }
  return found.slice(0, limit);
}

function replyWith(
  { broker, params }: MqRequest,
  version: Version,
  message: ShownMessage | undefined,
): Reply<never> {
  if (!message) return { answer: undefined, status: 204 };
  if (message.body === undefined)
    throw new MqRefusal(501, 'MQWB0309E', 'The next message is not text. It stays on the queue.');
  const usr = version === 3 ? userPropertiesOf(message.properties) : '';
  if (usr.length > LONGEST_HEADER)
    throw new MqRefusal(
      500,
      OTHER,
      'The next message has more properties than a header can hold. It stays on the queue.',
    );
  const descriptor = descriptorOf(message, params.bus, version, broker.clock.now());
  return {
    answer: Buffer.from(message.body),
    headers: {
      'content-type': 'text/plain; charset=utf-8',
      ...descriptor,
      ...(usr && { 'ibm-mq-usr': usr }),
    },
  };
}

export const mqSendRoutes = [
  route({
    method: 'POST',
    path: MESSAGE,
    ...ON_A_QUEUE,
    operationId: 'mqPost',
    access: 'sender',
    summary: "MQ's REST API: put a text message",
    body: 'bytes',
    statuses: [201],
    handle: (request) =>
      post(
        request,
        versionOf(request, { changes: true }),
        request.params.destination,
        request.body,
      ),
  }),
  route({
    method: 'POST',
    path: `${QUEUE_MANAGER}/topic/{topic}/message`,
    takesKeys: true,
    gatewayPath: `${QUEUE_MANAGER}/topic/{proxy+}`,
    operationId: 'mqPublish',
    access: 'sender',
    summary: "MQ's REST API: publish a text message on the bus's `mqTopicSpace`",
    body: 'bytes',
    statuses: [201],
    async handle(request) {
      const { broker, caller, params, body } = request;
      const version = versionOf(request, { changes: true, since: 2 });
      const bus = await openBus(broker, params.bus);
      const { mqTopicSpace = DEFAULT_TOPIC_SPACE } = bus.settings;
      await demandAt(broker, caller, 'sender', bus, mqTopicSpace);
      return post(request, version, mqTopicSpace, body, params.topic);
    },
  }),
];

export const mqReceiveRoute = route({
  method: 'DELETE',
  path: MESSAGE,
  ...ON_A_QUEUE,
  operationId: 'mqGet',
  access: 'receiver',
  summary: "MQ's REST API: take the next text message, at most once",
  query: fields({
    ...selection,
    wait: optional('Milliseconds. It ends after 25000 at most.', fromQuery(integer(0))),
  }),
  statuses: [200, 204],
  async handle(request) {
    const { broker, caller, params, query, onHangUp } = request;
    const version = versionOf(request, { changes: true });
    const { ids, ...criteria } = criteriaIn(query, version);
    const consumer = `mq-${randomToken()}`;
    const terms = { ...criteria, consumer, waitMs: Math.min(query.wait ?? 0, limits.waitMs) };
    const {
      messages: [message],
      cursor,
      consumerTimeoutMs,
    } = await receiveOne(broker, caller, params, terms, { onHangUp, ids, presenter: asStored });
    const receipts = message?.receipt ? [message.receipt] : [];
    try {
      if (!message && cursor) throw stillSearching();
      const reply = replyWith(request, version, message);
      const lost = await settleAt(broker, params, receipts, { kind: 'ack', user: caller.user });
      if (lost.length > 0)
        throw new BrokerError('Unavailable', 'The message went to another consumer. Try again.');
      return reply;
    } catch (error) {
      if (error instanceof MqRefusal) await settleAt(broker, params, receipts, { kind: 'release' });
      throw error;
    } finally {
      // Each request is a connection of its own.
      if (consumerTimeoutMs !== undefined)
        await tolerate(broker, 'detach', detach(broker, caller, params, consumer));
    }
  },
});

export const mqBrowseRoutes = [
  route({
    method: 'GET',
    path: MESSAGE,
    ...ON_A_QUEUE,
    operationId: 'mqBrowse',
    access: 'browser',
    summary: "MQ's REST API: look at the next text message",
    query: fields(selection),
    statuses: [200, 204],
    async handle(request) {
      const version = versionOf(request);
      const [message] = await look(request, request.params, criteriaIn(request.query, version), 1);
      return replyWith(request, version, message);
    },
  }),
  route({
    method: 'GET',
    path: `${MESSAGE}list`,
    ...ON_A_QUEUE,
    operationId: 'mqList',
    access: 'browser',
    summary: "MQ's REST API: list the ids of the next messages",
    query: fields({
      ...selection,
      limit: optional('Default 10. It gives 1000 at most.', fromQuery(integer(1))),
    }),
    answer: z.object({
      messages: z.array(
        z.object({
          messageId: z.string(),
          correlationId: z.optional(z.string()),
          format: z.string(),
        }),
      ),
    }),
    async handle(request) {
      const version = versionOf(request);
      const { params, query } = request;
      const found = await look(
        request,
        params,
        criteriaIn(query, version),
        Math.min(query.limit ?? 10, limits.batchMessages),
      );
      const messages = found.map((message) => ({
        messageId: messageIdFor(message.id, version),
        correlationId: message.correlationId && correlationIdFor(message.correlationId, version),
        format: bodyFormatOf(message),
      }));
      return { answer: { messages } };
    },
  }),
];
