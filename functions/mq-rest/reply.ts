import type { ShownMessage } from '../../shared/api/schemas/messages.ts';
import type { Reply } from '../http/route.ts';
import { descriptorOf } from './descriptor.ts';
import { MqRefusal, OTHER } from './errors.ts';
import { LONGEST_HEADER, type MqRequest, versionOf } from './request.ts';
import { userPropertiesOf } from './user-properties.ts';

/** A message's `ibm-mq-usr` header. It refuses one that cannot be an answer. */
export function checkedProperties(request: MqRequest, message: ShownMessage): string {
  if (message.body === undefined)
    throw new MqRefusal(501, 'MQWB0309E', 'The next message is not text. It stays on the queue.');
  const usr = versionOf(request) === 3 ? userPropertiesOf(message.properties) : '';
  if (usr.length <= LONGEST_HEADER) return usr;
  throw new MqRefusal(
    500,
    OTHER,
    'The next message has more properties than a header can hold. It stays on the queue.',
  );
}

/** A message as the answer to a get or a browse. */
export function replyWith(message: ShownMessage | undefined, request: MqRequest): Reply {
  if (!message) return { answer: undefined, status: 204 };
  const usr = checkedProperties(request, message);
  const descriptor = descriptorOf(
    message,
    request.params.bus,
    versionOf(request),
    request.clock.now(),
  );
  return {
    answer: Buffer.from(message.body ?? ''),
    headers: {
      'content-type': 'text/plain; charset=utf-8',
      ...descriptor,
      ...(usr && { 'ibm-mq-usr': usr }),
    },
  };
}
