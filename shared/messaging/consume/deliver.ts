import type { ReceivedMessage } from '../../api/schemas/delivery.ts';
import { DEFAULT_LEASE_MS } from '../../api/schemas/delivery.ts';
import type { Caller } from '../../api/values/callers.ts';
import { type Broker, tolerate } from '../../broker.ts';
import { type Connection, outOfTime } from '../../ports/connection.ts';
import { bytesOf, discardReasonOf, type LeasedChunk } from '../../storage/chunk.ts';
import { scheduleExpiryCheck } from '../../storage/due-work.ts';
import { messageAt, type StoredMessage } from '../../storage/message.ts';
import { addToMetric } from '../../storage/metrics.ts';
import { loadContents } from '../../storage/payloads.ts';
import { isTraced, Tracer } from '../../storage/tracer.ts';
import { isLastAttempt } from '../failures/failures.ts';
import type { Presenter } from '../messages/presenter.ts';
import { isRequest, recordDelivered } from '../replies/record-requests.ts';
import { receiptsFor } from './receipts.ts';
import { receiptsOf, releaseLeases, settle } from './settle.ts';

/** A poison message must reach its exception destination even if it has killed the last consumer. */
async function watchLastAttempts(broker: Broker, leased: LeasedChunk[]): Promise<void> {
  for (const { chunk, lease } of leased) {
    for (const [slot, until] of lease.deadlines) {
      if (!isLastAttempt(chunk, slot)) continue;
      await tolerate(broker, 'watch a lease', scheduleExpiryCheck(broker, chunk, until));
      break;
    }
  }
}

/** While that is so of an automatic lease, only its own acknowledgement can have ended it. */
function isFarFromLapsing(leased: LeasedChunk[], now: number): boolean {
  const until = Math.min(...leased.flatMap(({ lease }) => [...lease.deadlines.values()]));
  return now < until - DEFAULT_LEASE_MS / 2;
}

export const bytesIn = (leased: LeasedChunk[]) =>
  leased.reduce((sum, { chunk, lease }) => sum + bytesOf(chunk, [...lease.deadlines.keys()]), 0);

/** Turns leased slots into the messages of an answer. */
export async function deliver(
  broker: Broker,
  caller: Caller,
  leased: LeasedChunk[],
  autoAck: boolean,
  { show }: Presenter,
  connection?: Connection,
): Promise<ReceivedMessage[]> {
  const destination = leased[0]?.chunk.partition.point.destination;
  if (!destination) return [];
  const { user } = caller;
  const chunks = leased.map(({ chunk }) => chunk);
  async function giveBack(error: unknown): Promise<never> {
    await tolerate(broker, 'release messages', releaseLeases(broker, leased));
    throw error;
  }
  const contents = await loadContents(broker, chunks).catch(giveBack);
  if (connection?.signal.aborted) return giveBack(outOfTime());

  const now = broker.clock.now();
  const messages: ReceivedMessage[] = [];
  const requests: StoredMessage[] = [];
  const expired: string[] = [];
  const tracer = new Tracer(broker);
  for (const [index, leasedChunk] of leased.entries()) {
    const { chunk, lease } = leasedChunk;
    const loaded = contents[index];
    if (!loaded) continue;
    if (index > 0) await broker.giveWay?.();
    const receiptOf = receiptsFor(leasedChunk);
    const isWatched = isTraced(chunk);
    for (const slot of lease.deadlines.keys()) {
      if (discardReasonOf(chunk, slot, now)) {
        expired.push(receiptOf(slot));
        continue;
      }
      const message = messageAt(chunk, loaded, slot);
      if (isWatched) tracer.note(destination, [message], { event: 'delivered', user });
      if (isRequest(message)) requests.push(message);
      messages.push(show(message, receiptOf(slot)));
    }
  }
  if (requests.length > 0)
    await recordDelivered(broker, caller, destination, requests).catch(giveBack);
  addToMetric(broker, destination, 'delivered', messages.length);
  await tracer.write();

  const withoutPayload = receiptsOf(leased.filter((_, index) => !contents[index]));
  if (withoutPayload.length > 0)
    await settle(broker, destination, withoutPayload, { kind: 'drop' });
  if (expired.length > 0) await settle(broker, destination, expired, { kind: 'withhold' });
  if (!autoAck) await watchLastAttempts(broker, leased);
  if (connection?.signal.aborted) return giveBack(outOfTime());
  if (!autoAck) return messages;
  const receipts = messages.map(({ receipt = '' }) => receipt);
  const { lost, doubtful } = await settle(broker, destination, receipts, { kind: 'ack', user });
  const withheld = new Set(lost);
  if (doubtful.length > 0 && isFarFromLapsing(leased, broker.clock.now()))
    for (const receipt of doubtful) withheld.delete(receipt);
  return messages.flatMap(({ receipt = '', ...message }) => (withheld.has(receipt) ? [] : message));
}
