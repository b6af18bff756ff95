import type { Authentication } from './api/values/callers.ts';
import type { Blobs } from './ports/blobs.ts';
import type { Clock } from './ports/clock.ts';
import type { Events } from './ports/events.ts';
import type { GroupTokens } from './ports/group-tokens.ts';
import type { Outbound } from './ports/outbound.ts';
import type { GiveWay } from './ports/pace.ts';
import type { Store } from './ports/store.ts';

/** All that the rules know of the place where they run. */
export interface Broker {
  /** The destinations table: all configuration. */
  catalog: Store;
  /** The messages table. */
  store: Store;
  blobs: Blobs;
  groupTokens: GroupTokens;
  events: Events;
  outbound: Outbound;
  clock: Clock;
  authentication: Authentication;
  /** Whether other processes serve requests too. They cache the configuration, so a change must wait for them. */
  distributed: boolean;
  /** Whether stored bytes cost more than the time that it takes to deflate them. */
  compresses: boolean;
  /** A payload above this size, as stored, goes to the blob store. */
  blobThresholdBytes: number;
  /** No request lives this long, so older work in progress has finished or died. */
  graceMs: number;
  /** Only where requests share a process. */
  giveWay?: GiveWay;
  warn(message: string, cause?: unknown): void;
}

/** The most that keeps a batch of 100 within 0.3 write units a message. */
export const DEFAULT_BLOB_THRESHOLD_BYTES = 12 * 1024;

/** State that a warm handler keeps between requests. Losing it never affects safety. */
export function remembered<T extends object>(create: () => T): (broker: Broker) => T {
  const states = new WeakMap<Broker, T>();
  return (broker) => {
    const state = states.get(broker) ?? create();
    states.set(broker, state);
    return state;
  };
}

/** Runs work whose failure costs only time or space, because something else will catch up. */
export async function tolerate<T>(
  broker: Broker,
  what: string,
  work: Promise<T>,
): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    broker.warn(`Could not ${what}`, error);
    return undefined;
  }
}
