import { forbidden, requireRoleAt } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { inFileForm } from '../../api/message/dump-forms.ts';
import { checkStoredHeader } from '../../api/mq/stored-header.ts';
import type { DumpedMessage, LoadAnswer, LoadRequest } from '../../api/schemas/inspection.ts';
import { type Caller, identityOf, principalOf } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { Address, Destination } from '../../catalog/destination.ts';
import { openLocal } from '../../catalog/open.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { enqueueDirectly } from '../../messaging/enqueue/enqueue.ts';
import { once } from '../../messaging/enqueue/idempotency.ts';
import { PAST_EXPIRED } from '../../messaging/failures/past-expired.ts';
import { checkSizes } from '../../messaging/messages/sizes.ts';
import { checkFitsAnswer } from '../../messaging/mq/unpack.ts';
import { maySendToOrigin } from '../../messaging/permissions/origins.ts';
import { requireToSend } from '../../messaging/permissions/send.ts';
import { withDefaults } from '../../messaging/produce/defaults.ts';
import { checkAfter } from '../../messaging/produce/send.ts';
import { idAfter, randomToken } from '../../records/ids.ts';
import { copyBy, type Message } from '../../storage/message.ts';

function restored(
  destination: Destination,
  given: DumpedMessage,
  sender: string,
  now: number,
): Message {
  const { sentAt, expiresAt, dueAt, deliveryCount = 1, ...fields } = inFileForm(given);
  checkSizes([{ ...fields, properties: undefined }]);
  checkFitsAnswer(fields);
  if (fields.header) checkStoredHeader(fields.header);
  const due = dueAt ? Date.parse(dueAt) : 0;
  return {
    ...(withDefaults(destination, [fields], sender, now)[0] as Message),
    sentAt: sentAt ? Math.max(0, Date.parse(sentAt)) : now,
    expiresAt: expiresAt ? Math.max(1, Date.parse(expiresAt)) : 0,
    dueAt: due > now ? Math.min(due, now + limits.delayMs) : 0,
    arrivedAt: now,
    failures: deliveryCount - 1,
  };
}

async function requireOrigins(
  broker: Broker,
  caller: Caller,
  { bus }: Destination,
  messages: Message[],
) {
  const rights = await rightsOf(broker, caller, bus);
  for (const { content } of rights.onBus('admin') ? [] : messages) {
    const { exception } = content;
    if (exception && !(await maySendToOrigin(broker, rights, bus, exception, content)))
      throw forbidden(
        rights,
        `the right to send to ${quoted(exception.destination)}, the origin of a dead letter that it loads`,
      );
    // A hop that refused it would become its next origin.
    for (const hop of exception?.forwardRoutingPath ?? [])
      await requireRoleAt(broker, caller, 'sender', bus, hop);
  }
}

/** Puts dumped messages back on a queue point. They have been through its mediation and its path already. */
export async function load(
  broker: Broker,
  caller: Caller,
  address: Address,
  { messages, after }: LoadRequest,
  key?: string,
): Promise<LoadAnswer> {
  checkAfter(broker, after);
  const destination = await openLocal(broker, address);
  if (destination.record.type !== 'queue' && destination.record.type !== 'subscription')
    throw new BrokerError(
      'InvalidRequest',
      `${quoted(destination.name)} is neither a queue nor a subscription.`,
    );
  const idempotency = {
    key,
    scope: [identityOf(caller), destination.uuid, 'load'],
    content: messages,
    targets: [destination],
  };
  const { firstId, count, discarded } = await once(broker, idempotency, async (unit) => {
    const token = randomToken();
    const all = messages.map((one, index) => ({
      ...restored(destination, one, principalOf(caller), broker.clock.now()),
      // The original may still exist, or have been loaded before.
      copy: one.id && copyBy(token + index, {}),
    }));
    await requireToSend(broker, caller, destination, all);
    await requireOrigins(broker, caller, destination, all);
    return enqueueDirectly(unit, destination, all, {
      ...PAST_EXPIRED,
      after,
      producer: caller.user,
      flowControl: true,
    });
  });
  return { loaded: count, discarded, position: idAfter(firstId, count - 1) };
}
