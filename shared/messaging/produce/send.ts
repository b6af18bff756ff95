import type { OutgoingMessage, SendAnswer, SendRequest } from '../../api/schemas/messages.ts';
import { type Caller, identityOf, principalOf } from '../../api/values/callers.ts';
import { ASSURED, BEST_EFFORT } from '../../api/values/reliability.ts';
import type { Broker } from '../../broker.ts';
import type { Address } from '../../catalog/destination.ts';
import { BrokerError, Throttled } from '../../errors.ts';
import { DAY_MS } from '../../limits.ts';
import { paced } from '../../ports/pace.ts';
import { idAfter, mintId, timeOfId } from '../../records/ids.ts';
import { edited } from '../../storage/message.ts';
import type { Enqueued } from '../enqueue/enqueue.ts';
import { once } from '../enqueue/idempotency.ts';
import { checkSizes } from '../messages/sizes.ts';
import { openOrCreateDestination } from './auto-create.ts';
import type { Decoder } from './decoder.ts';
import { withDefaults } from './defaults.ts';
import { whenThereIsRoom } from './flow-control.ts';
import { stageSend } from './stage-send.ts';

export function answerFor({ firstId, count, discarded }: Enqueued): SendAnswer {
  const messages = Array.from({ length: count }, (_, index) => ({ id: idAfter(firstId, index) }));
  return { messages, discarded };
}

/** What the headers of a request say about its messages. */
export interface SendOptions {
  key?: string;
  /** Not part of what a repeat must match, since each attempt is a span of its own. */
  traceContext?: Pick<OutgoingMessage, 'traceparent' | 'tracestate'>;
}

export interface SendContext extends SendOptions {
  decoder: Decoder;
}

export const inContext = (messages: OutgoingMessage[], context: SendOptions['traceContext']) =>
  context
    ? messages.map((message) => (message.traceparent ? message : { ...message, ...context }))
    : messages;

export function checkAfter({ clock }: Broker, after: string | undefined): void {
  if (after && timeOfId(after) > clock.now() + DAY_MS)
    throw new BrokerError('InvalidRequest', 'after: Expected the id of a message already sent.');
}

/**
 * A send has four steps:
 *
 *   send           decodes, applies the destination's defaults, checks roles, and commits once per key
 *   routeMessages  follows mediations, routing paths and bridges
 *   enqueue        chooses a point, and applies its expiry and its limits
 *   append         writes the chunks into a partition
 */
export async function send(
  broker: Broker,
  caller: Caller,
  address: Address,
  given: SendRequest,
  { decoder, key, traceContext }: SendContext,
  { isRequest = false } = {},
): Promise<SendAnswer> {
  const { messages, producer, after, engine } = given;
  const options = { producer, after, engine };
  checkSizes(messages);
  const plain = inContext(
    await paced(broker, decoder.decode(given, address.bus, broker.clock.now())),
    traceContext,
  );
  checkAfter(broker, after);
  let sheddable = false;
  try {
    const open = () => openOrCreateDestination(broker, caller, address);
    const enqueued = await whenThereIsRoom(broker, [await open()], async () => {
      const destination = await open();
      const idempotency = {
        key,
        scope: [identityOf(caller), destination.bus.uuid, address.destination],
        content: decoder.contentOf(given),
        targets: [destination],
      };
      return once(broker, idempotency, async (unit) => {
        const accepted = withDefaults(
          destination,
          plain,
          principalOf(caller),
          broker.clock.now(),
          producer,
        );
        sheddable = accepted.every(({ reliability }) => reliability === BEST_EFFORT);
        unit.lazy = accepted.every(({ reliability }) => reliability < ASSURED);
        if (!isRequest) return stageSend(unit, caller, destination, accepted, options);
        // A replier may copy either the id or the correlation id, so they are made the same.
        const id = mintId(broker);
        const requests = accepted.map((one) =>
          edited(one, { id, correlationId: one.content.correlationId ?? id }),
        );
        return {
          ...(await stageSend(unit, caller, destination, requests, options)),
          firstId: id,
        };
      });
    });
    return answerFor(enqueued);
  } catch (error) {
    if (!(sheddable && error instanceof Throttled)) throw error;
    // The store cannot count these just now, so the answer and the log do.
    const count = messages.length;
    broker.warn(`Shed ${count} best-effort messages`, error);
    return answerFor({ firstId: mintId(broker, after), count, discarded: count });
  }
}
