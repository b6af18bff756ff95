import type { Caller } from '../../api/values/callers.ts';
import { requireEngine } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import { BrokerError, quoted } from '../../errors.ts';
import type { Message } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import type { Enqueued, EnqueueOptions } from '../enqueue/enqueue.ts';
import { requireToSend } from '../permissions/send.ts';
import { withReplyRights } from '../replies/replies.ts';
import { routeMessages } from '../routing/route.ts';

/** Checks a producer's roles, routes its messages and counts them. A send and a transaction share it. */
export async function stageSend(
  unit: UnitOfWork,
  caller: Caller,
  destination: Destination,
  sent: Message[],
  options: EnqueueOptions = {},
): Promise<Enqueued> {
  const { bus, name, record, settings, mediationPoints } = destination;
  const messages = await withReplyRights(unit, caller, destination, sent);
  await requireToSend(unit.broker, caller, destination, messages);
  if (options.engine !== undefined) requireEngine(bus, options.engine);
  const isEnd =
    record.type === 'queue' &&
    mediationPoints.length + settings.defaultForwardRoutingPath.length === 0;
  const isPublication = ({ content: { topic, retain, forwardRoutingPath } }: Message) =>
    (topic !== undefined || retain) && !forwardRoutingPath?.length;
  if (isEnd && messages.some(isPublication)) {
    throw new BrokerError(
      'InvalidRequest',
      `topic: ${quoted(name)} is a queue, not a topic space.`,
    );
  }
  const traceIndex = unit.tracer.nextIndex;
  const enqueued = await routeMessages(unit, destination, messages, {
    ...options,
    flowControl: true,
    isDirect: true,
  });
  unit.tracer.note(
    destination,
    messages,
    { event: 'sent', user: caller.user },
    { firstId: enqueued.firstId, index: traceIndex },
  );
  unit.count(destination, 'sent', messages.length);
  return enqueued;
}
