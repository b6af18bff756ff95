import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { hasCode } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { waitFor } from '../../storage/long-poll.ts';

/** A waiting Lambda is billed, so past this the client does the waiting. */
const WAIT_MS = 3 * SECOND_MS;

/** Repeats a send for a while, in turn with other senders, as long as flow control refuses it. */
export async function whenThereIsRoom<T>(
  broker: Broker,
  targets: Destination[],
  send: () => Promise<T>,
): Promise<T> {
  const destination = targets.find(
    ({ settings, record }) => settings.flowControlBytes > 0 || record.type === 'topicSpace',
  );
  if (!destination) return send();
  let refusal: unknown;
  const sent = await waitFor(broker, destination, { line: 'senders', waitMs: WAIT_MS }, () =>
    send().catch((error) => {
      if (!hasCode(error, 'FlowControlled')) throw error;
      refusal = error;
      return undefined;
    }),
  );
  if (sent === undefined) throw refusal;
  return sent;
}
