import { hash, randomUUID } from 'node:crypto';
import { type Broker, remembered } from '../broker.ts';

// An id is 32 hex digits: epoch milliseconds (12), a counter (4), a random part (12) and the
// message's index in its request (4). Ids therefore sort by time.
const TIME_DIGITS = 12;
const TICK_DIGITS = 16;
const INDEX_DIGITS = 4;

const latest = remembered(() => ({ tick: '' }));

export const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');

/** 48 random bits. */
export const randomToken = () => randomUUID().slice(-12);

/** Sorts before every id of that millisecond, and after all earlier ones. */
export const idPrefixAt = (time: number) => hex(Math.max(0, Math.ceil(time)), TIME_DIGITS);

export const timeOfId = (id: string) => Number.parseInt(id.slice(0, TIME_DIGITS), 16);

/** The part that orders requests. */
export const tickOf = (id: string) => id.slice(0, TICK_DIGITS);

function tickAfter(tick: string, earlier: string): string {
  const floor = tickOf(earlier).padEnd(TICK_DIGITS, '0');
  return tick > floor ? tick : (BigInt(`0x${floor}`) + 1n).toString(16).padStart(TICK_DIGITS, '0');
}

/** The first id of a request: later than the clock, this process's last id, and `after`. */
export function mintId(broker: Broker, after = ''): string {
  const state = latest(broker);
  state.tick = tickAfter(`${idPrefixAt(broker.clock.now())}0000`, state.tick);
  // `after` comes from one caller, so it must not move everyone else's ids.
  return `${tickAfter(state.tick, after)}${randomToken()}0000`;
}

/** The id that comes `offset` after `id` in the same request. */
export function idAfter(id: string, offset: number): string {
  const index = Number.parseInt(id.slice(-INDEX_DIGITS), 16) + offset;
  return id.slice(0, -INDEX_DIGITS) + hex(index, INDEX_DIGITS);
}

/** An id that sorts as `id` does among the ids of other requests and of its own, but differs for each salt. */
export function derivedId(id: string, salt: string): string {
  const random = id.slice(TICK_DIGITS, -INDEX_DIGITS);
  const derived = hash('sha256', random + salt).slice(0, random.length);
  return tickOf(id) + derived + id.slice(-INDEX_DIGITS);
}
