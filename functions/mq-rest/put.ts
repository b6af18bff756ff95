import { isUtf8 } from 'node:buffer';
import { requireRoleAt } from '../../shared/access/require-role.ts';
import { outgoingMessage } from '../../shared/api/schemas/messages.ts';
import { DEFAULT_TOPIC_SPACE } from '../../shared/api/values/names.ts';
import { openBus } from '../../shared/catalog/buses.ts';
import { mqDecoder } from '../../shared/messaging/mq/unpack.ts';
import { send } from '../../shared/messaging/produce/send.ts';
import { parse } from '../../shared/validation/parse.ts';
import { envelopeIn } from '../http/headers.ts';
import type { Reply } from '../http/route.ts';
import { route } from '../http/route.ts';
import type { Version } from './descriptor.ts';
import { messageIdFor, readDescriptor } from './descriptor.ts';
import { MqRefusal, OTHER } from './errors.ts';
import { QUEUE_MANAGER } from './paths.ts';
import { LONGEST_HEADER, MESSAGE, type MqRequest, ON_A_QUEUE, versionOf } from './request.ts';
import { readUserProperties, userPropertiesOf } from './user-properties.ts';

const TEXT = /^(text\/(plain|html|xml)|application\/(json|xml))\s*(;\s*charset="?utf-?8"?\s*)?$/i;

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
  const sent = await send(
    broker,
    caller,
    { bus, destination },
    { messages },
    { ...envelopeIn(headers), decoder: mqDecoder },
  );
  return {
    answer: undefined,
    headers: { 'ibm-mq-md-messageId': messageIdFor(sent.messages[0]?.id as string, version) },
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
    headers: ['ibm-mq-rest-csrf-token'],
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
    headers: ['ibm-mq-rest-csrf-token'],
    body: 'bytes',
    statuses: [201],
    async handle(request) {
      const { broker, caller, params, body } = request;
      const version = versionOf(request, { changes: true, since: 2 });
      const bus = await openBus(broker, params.bus);
      const { mqTopicSpace = DEFAULT_TOPIC_SPACE } = bus.settings;
      await requireRoleAt(broker, caller, 'sender', bus, mqTopicSpace);
      return post(request, version, mqTopicSpace, body, params.topic);
    },
  }),
];
