import type { Connection } from './admin/connection.ts';
import type { Verb } from './settler.ts';

/** What the parts of one client share. */
export interface Session {
  connection: Connection;
  busPath: string;
  /** Its id as a producer, and as a consumer unless a call names another. */
  clientId: string;
  engine?: string;
  balance: boolean;
  closing: AbortSignal;
}

type SettledListener = (verb: Verb) => void;

/** Lets the client's other parts learn that a message no longer needs its lease. */
export const settledListeners = new WeakMap<object, SettledListener>();

export function onSettled(message: object, listener: SettledListener): void {
  const earlier = settledListeners.get(message);
  settledListeners.set(message, (verb) => {
    earlier?.(verb);
    listener(verb);
  });
}
