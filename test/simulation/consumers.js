import { receipts } from '../support/api.js';
import { attempt, expectedAt, insist } from './callers.js';
import { bodyOf } from './producers.js';
import { LEASE_MS } from './topology.js';

export const SELECTOR = { text: "colour = 'red'", matches: ({ colour }) => colour === 'red' };

export const numberOf = ({ body }) => Number.parseInt(body, 10);

/** Adds a message to the receive that was `noted`. */
export function deliveryOf(run, noted, shown) {
  const message = run.history.messages[numberOf(shown)];
  const delivery = {
    receive: noted,
    message,
    id: shown.id,
    count: shown.deliveryCount,
    exception: shown.exception,
    isIntact: shown.body === bodyOf(message),
  };
  noted.deliveries.push(delivery);
  run.deliveredAt = noted.ended;
  return delivery;
}

/** Receives once, and notes what came. Each message that it returns has its `delivery`. */
async function receive(run, place, fields) {
  const { history, dice } = run;
  const max = 1 + dice.below(run.batch);
  const request = { max, leaseMs: LEASE_MS, autoAck: place.autoAck, ...fields };
  const { began, ended, answer } = await attempt(
    run,
    () => place.queue.post('receive', request),
    expectedAt(place),
  );
  const noted = { place, began, ended, max, isAnswered: Boolean(answer), deliveries: [] };
  noted.isSelective = Boolean(fields.selector);
  history.receives.push(noted);
  const messages = (answer?.messages ?? []).map((shown) => ({
    ...shown,
    delivery: deliveryOf(run, noted, shown),
  }));
  return { ...answer, messages, noted };
}

/** Notes on each delivery how its receipt fared: `accepted`, `refused` or `unknown`. */
async function settle(run, place, verb, messages) {
  if (messages.length === 0) return;
  const isAtomic = verb === 'ack' && place.forwardsTo;
  const { began, ended, answer, refusal, tries } = await (isAtomic
    ? forward(run, place, messages)
    : attempt(run, () => place.queue[verb](messages), expectedAt(place)));
  const lost = new Set(refusal?.lost);
  for (const { receipt, delivery } of messages) {
    let outcome = 'unknown';
    if (answer) outcome = 'accepted';
    // An earlier try whose handler died may still land after the refusal of a later one.
    else if (refusal && !(tries > 1))
      outcome = isAtomic || !refusal.lost || lost.has(receipt) ? 'refused' : 'accepted';
    delivery.settled = { verb, began, ended, outcome };
  }
}

function forward(run, place, messages) {
  const transaction = {
    ack: [{ destination: place.name, receipts: receipts(messages) }],
    send: [{ destination: place.forwardsTo, messages: messages.map(({ body }) => ({ body })) }],
  };
  const key = { 'idempotency-key': `transaction-${run.transactions++}` };
  return insist(
    run,
    () => run.bus.transact(transaction, key),
    ({ code }) => code === 'LeaseLost',
  );
}

/** Does as a consumer might with a batch. False if it crashed instead. */
async function handle(run, place, { messages, ordered }) {
  const { dice, time } = run;
  if (dice.chance(0.03)) return false;
  await time.sleep(dice.chance(0.04) ? dice.below(3 * LEASE_MS) : dice.below(30));
  const unlucky = dice.chance(0.1) && dice.pick(messages);
  const fails = (shown) =>
    shown === unlucky || (place.settings.exceptionDestination && shown.delivery.message.isPoison);
  const failed = messages.filter(fails);
  // Under strict order, a nack gives back all that is behind it.
  const end = ordered && failed.length > 0 ? messages.indexOf(failed[0]) : messages.length;
  const done = messages.slice(0, end).filter((shown) => !fails(shown));
  await settle(run, place, 'ack', done);
  await settle(run, place, 'nack', ordered ? failed.slice(0, 1) : failed);
  return true;
}

export async function consume(run, place, name) {
  const { dice, time } = run;
  let [life, pauseMs] = [0, 0];
  while (!run.isOver) {
    const waitMs = run.isSending && dice.chance(0.1) ? 500 : 0;
    const batch = await receive(run, place, { consumer: `${name}-${life}`, waitMs });
    pauseMs = batch.messages.length > 0 ? 0 : Math.min(2 * pauseMs + 100, run.longestPauseMs());
    if (pauseMs > 0) await time.sleep(pauseMs);
    else if (!place.autoAck && !(await handle(run, place, batch))) life++;
  }
}

/** Browses the whole backlog, and then takes what the selector finds in it. */
export async function search(run, place) {
  const seen = [];
  let cursor;
  do {
    const query = { limit: run.batch, ...(cursor && { cursor }) };
    const { answer } = await insist(run, () => place.queue.browse(query));
    seen.push(...answer.messages.map(numberOf));
    cursor = answer.cursor;
  } while (cursor);
  run.history.browses.push({ place, seen });
  for (;;) {
    const batch = await receive(run, place, { selector: SELECTOR.text, cursor });
    // As a client does, it repeats a request that has failed.
    if (batch.noted.isAnswered) cursor = batch.cursor;
    if (batch.noted.isAnswered && batch.messages.length === 0 && !cursor) return;
    await settle(run, place, 'ack', batch.messages);
  }
}
