import type { ShownMessage } from '../../shared/api/schemas/messages.ts';
import type { Reply } from '../http/route.ts';
import type { Version } from './descriptor.ts';
import { descriptorOf } from './descriptor.ts';
import { MqRefusal, OTHER } from './errors.ts';
import { LONGEST_HEADER, type MqRequest } from './request.ts';
import { userPropertiesOf } from './user-properties.ts';

/** A message as the answer to a get or a browse. */
export function replyWith(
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
