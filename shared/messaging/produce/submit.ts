import type { Caller } from '../../api/values/callers.ts';
import { requireEngine } from '../../catalog/buses.ts';
import type { Queue } from '../../catalog/destination.ts';
import { BrokerError, quoted } from '../../errors.ts';
import type { Message } from '../../storage/message.ts';
import type { Change } from '../../storage/unit-of-work.ts';
import type { Enqueued, Placing } from '../enqueue/enqueue.ts';
import { demandToSend } from '../permissions/send.ts';
import { withReplyRights } from '../replies/replies.ts';
import { admit } from '../routing/route.ts';

/** Stages what a producer has sent, or refuses it. */
export async function submit(
  change: Change,
  caller: Caller,
  destination: Queue,
  sent: Message[],
  placing: Placing = {},
): Promise<Enqueued> {
  const { bus, name, record, settings, mediationPoints } = destination;
  const messages = await withReplyRights(change, caller, destination, sent);
  await demandToSend(change.broker, caller, destination, messages);
  if (placing.engine !== undefined) requireEngine(bus, placing.engine);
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
  const { place } = change.tracer;
  const enqueued = await admit(change, destination, messages, {
    ...placing,
    flowControl: true,
    isDirect: true,
  });
  change.tracer.note(
    destination,
    messages,
    { event: 'sent', user: caller.user },
    { firstId: enqueued.firstId, place },
  );
  change.count(destination, 'sent', messages.length);
  return enqueued;
}
