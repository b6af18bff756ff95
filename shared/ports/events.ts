/** Wakes background work: EventBridge on AWS. An event may be lost, doubled or late. */
export interface Events {
  publish(event: WakeUp): Promise<void>;
}

/** It names an outbox, and carries none of the work. */
export interface OutboxReady {
  type: 'OutboxReady';
  outbox: { bus: string; destination: string; uuid: string };
}

export interface PushReady {
  type: 'PushReady';
  queue: OutboxReady['outbox'] & { subscription?: string };
}

/** A link, or a destination's mediation points, may have messages to forward. `RelayReady` is its name in EventBridge. */
export interface ForwardReady {
  type: 'RelayReady';
  queue: OutboxReady['outbox'];
}

export type WakeUp = { type: 'WorkDue' } | OutboxReady | PushReady | ForwardReady;

export const EVENT_SOURCE = 'busway';
