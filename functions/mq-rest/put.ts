import { isUtf8 } from 'node:buffer';
import { sendOperations } from '../../shared/operations/messages/send.ts';
import type { Reply } from '../http/route.ts';
import { route } from '../http/route.ts';
import type { Version } from './descriptor.ts';
import { messageIdFor, readDescriptor } from './descriptor.ts';
import { MqRefusal, OTHER } from './errors.ts';
import { QUEUE_MANAGER } from './paths.ts';
import { LONGEST_HEADER, MESSAGE, type MqRequest, ON_A_QUEUE, versionOf } from './request.ts';
import { readUserProperties, userPropertiesOf } from './user-properties.ts';

const TEXT = /^(text\/(plain|html|xml)|application\/(json|xml))\s*(;\s*charset="?utf-?8"?\s*)?$/i;

function messageIn(
  { params, headers }: MqRequest,
  version: Version,
  bytes: Buffer,
  topic?: string,
) {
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
  const descriptor = readDescriptor(headers, params.bus, version);
  return { ...descriptor, properties, topic, contentType, body: bytes.toString() };
}

const SENDING = {
  headers: ['ibm-mq-rest-csrf-token' as const],
  body: 'bytes' as const,
  answer: undefined,
  statuses: [201],
  subject: 'The message',
  reply: ({ id }: { id: string }, request: MqRequest): Reply => ({
    answer: undefined,
    headers: { 'ibm-mq-md-messageId': messageIdFor(id, versionOf(request)) },
  }),
};

export const mqSendRoutes = [
  route('POST', MESSAGE, sendOperations.sendOne, {
    ...ON_A_QUEUE,
    ...SENDING,
    operationId: 'mqPost',
    summary: "MQ's REST API: put a text message",
    input: (request, _, bytes) => messageIn(request, versionOf(request, { changes: true }), bytes),
  }),
  route('POST', `${QUEUE_MANAGER}/topic/{topic}/message`, sendOperations.publishOne, {
    ...SENDING,
    takesKeys: true,
    gatewayPath: `${QUEUE_MANAGER}/topic/{proxy+}`,
    operationId: 'mqPublish',
    summary: "MQ's REST API: publish a text message on the bus's `mqTopicSpace`",
    input: (request, _, bytes) =>
      messageIn(
        request,
        versionOf(request, { changes: true, since: 2 }),
        bytes,
        request.params.topic,
      ),
  }),
];
