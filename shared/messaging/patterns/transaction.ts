import { requireRoleAt } from '../../access/require-role.ts';
import type { TransactionAnswer, TransactionRequest } from '../../api/schemas/delivery.ts';
import type { SendAnswer } from '../../api/schemas/messages.ts';
import { type Caller, identityOf, principalOf } from '../../api/values/callers.ts';
import { type Named, relativeTo } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import { openBus } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import { openNamed } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { paced } from '../../ports/pace.ts';
import { MAX_COMMIT_WRITES } from '../../ports/store.ts';
import { tooManyWrites, type UnitOfWork } from '../../storage/unit-of-work.ts';
import { showPresence } from '../consume/presence.ts';
import { issuersOf, openReceipts } from '../consume/receipts.ts';
import { leaseLost } from '../consume/settle.ts';
import { stageSettlement } from '../consume/stage-settlement.ts';
import type { Enqueued } from '../enqueue/enqueue.ts';
import { once } from '../enqueue/idempotency.ts';
import { Moves } from '../failures/moves.ts';
import { checkSizes } from '../messages/sizes.ts';
import { openOrCreateDestination } from '../produce/auto-create.ts';
import type { PlainMessage } from '../produce/decoder.ts';
import { withDefaults } from '../produce/defaults.ts';
import { whenThereIsRoom } from '../produce/flow-control.ts';
import { answerFor, inContext, type SendContext } from '../produce/send.ts';
import { stageSend } from '../produce/stage-send.ts';
import { requireToAddress } from '../replies/replies.ts';

/** A commit may write each item once, so all that goes to one destination goes together. */
function byDestination<Entry extends { destination: Named; subscription?: string }>(
  bus: string,
  entries: Entry[],
  sizeOf: (entry: Entry) => number,
  noun: string,
): [Entry, ...Entry[]][] {
  const groups = grouped(entries, ({ destination, subscription }) =>
    JSON.stringify([relativeTo(bus, destination), subscription]),
  );
  if (groups.size > MAX_COMMIT_WRITES) throw tooManyWrites();
  if (entries.reduce((sum, entry) => sum + sizeOf(entry), 0) > limits.batchMessages) {
    throw new BrokerError(
      'TooLarge',
      `A transaction holds at most ${limits.batchMessages} ${noun}.`,
    );
  }
  return [...groups.values()];
}

type Acknowledgement = NonNullable<TransactionRequest['ack']>[number];

async function stageAcknowledgements(
  unit: UnitOfWork,
  { user }: Caller,
  bus: string,
  acks: [Acknowledgement, ...Acknowledgement[]][],
) {
  const lost: string[] = [];
  // Two names may lead to one queue.
  const byIssuer = new Map<string, [Destination, string[]]>();
  for (const entries of acks) {
    const [{ subscription, ...named }] = entries;
    const destination = relativeTo(bus, named.destination);
    if (typeof destination !== 'string') {
      throw new BrokerError(
        'InvalidRequest',
        `A transaction acknowledges only on its own bus, ${quoted(bus)}.`,
      );
    }
    const receipts = entries.flatMap((entry) => entry.receipts);
    for (const [issuer, some] of await issuersOf(
      unit.broker,
      { bus, destination, subscription },
      receipts,
    )) {
      if (issuer)
        byIssuer.set(issuer.uuid, [issuer, [...(byIssuer.get(issuer.uuid)?.[1] ?? []), ...some]]);
      else lost.push(...some);
    }
  }
  for (const [issuer, receipts] of byIssuer.values()) {
    await showPresence(unit.broker, issuer);
    const staged = await stageSettlement(new Moves(unit), openReceipts(issuer, receipts), {
      kind: 'ack',
      user,
    });
    lost.push(...staged.lost);
  }
  if (lost.length > 0) throw leaseLost(lost, 'Nothing was acknowledged or sent.');
}

/** Acknowledges and sends, all or nothing. What is for another bus is committed to its link. */
export async function transact(
  broker: Broker,
  caller: Caller,
  bus: string,
  transaction: TransactionRequest,
  { decoder, key, traceContext }: SendContext,
): Promise<TransactionAnswer> {
  const { ack = [], send = [], engine } = transaction;
  const acks = byDestination(bus, ack, ({ receipts }) => receipts.length, 'receipts');
  const sends = byDestination(bus, send, ({ messages }) => messages.length, 'messages');
  checkSizes(send.flatMap(({ messages }) => messages));
  const home = await openBus(broker, bus);
  const scope = [identityOf(caller), home.uuid];
  for (const [{ destination, subscription }] of acks)
    await requireRoleAt(broker, caller, 'receiver', home, destination, subscription);
  for (const [{ destination }] of sends) await requireToAddress(broker, caller, home, destination);
  async function open(named: Named): Promise<Destination> {
    const destination = relativeTo(bus, named);
    if (typeof destination === 'string')
      return openOrCreateDestination(broker, caller, { bus, destination });
    return openNamed(broker, await openBus(broker, bus), destination);
  }
  const openTargets = () => Promise.all(sends.map(([{ destination }]) => open(destination)));

  const enqueued = await whenThereIsRoom(broker, await openTargets(), async () => {
    const targets = await openTargets();
    return once(broker, { key, scope, content: transaction, targets }, async (unit) => {
      await stageAcknowledgements(unit, caller, bus, acks);
      const results: Enqueued[] = [];
      for (const [index, target] of targets.entries()) {
        const now = broker.clock.now();
        const messages: PlainMessage[] = [];
        for (const entry of sends[index] ?? [])
          messages.push(...(await paced(broker, decoder.decode(entry, bus, now))));
        const accepted = withDefaults(
          target,
          inContext(messages, traceContext),
          principalOf(caller),
          now,
        );
        results.push(await stageSend(unit, caller, target, accepted, { engine }));
      }
      return results;
    });
  });

  const shares = new Map<object, SendAnswer>();
  for (const [index, entries] of sends.entries()) {
    const { messages, discarded } = answerFor(enqueued[index] as Enqueued);
    for (const entry of entries) {
      shares.set(entry, {
        messages: messages.splice(0, entry.messages.length),
        discarded: entry === entries[0] ? discarded : 0,
      });
    }
  }
  return { send: send.map((entry) => shares.get(entry) as SendAnswer) };
}
