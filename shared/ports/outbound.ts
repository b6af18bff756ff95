/** The world outside the broker: HTTPS endpoints and, on AWS, functions, queues and event buses. */
export interface Outbound {
  /** Why this deployment may not reach the target, if that is so. */
  obstacle(target: Target): string | undefined;
  /** Resolves when the target has answered. A failure of the whole batch may be thrown. */
  deliver(target: Target, events: OutboundEvent[], options: { asBatch: boolean }): Promise<Outcome>;
  /** Sends JSON to an endpoint or a function, and returns its answer. `id` is the same on a repeat. */
  call(target: Target, id: string, json: string, timeoutMs?: number): Promise<string>;
}

/** The target was not reached, or asked for patience. So it has not judged what it was sent. */
export class NotReached extends Error {}

/** The target, or what stands in front of it, broke off the call. It may be down, or have crashed on what it was sent. */
export class BrokeOff extends NotReached {}

/** The target was reached, but took too long. What it was sent may be the cause. */
export class TimedOut extends Error {}

export interface Target {
  type: 'http' | 'lambda' | 'sqs' | 'eventBridge';
  /** A URL for `http`, and otherwise an ARN. */
  address: string;
  /** Signs HTTP requests. */
  secret?: string;
  /** For another broker. */
  apiKey?: string;
}

export interface OutboundEvent {
  id: string;
  type: string;
  source: string;
  groupId?: string;
  /** A CloudEvent. */
  json: string;
}

/** An event that is in neither list was delivered. */
export interface Outcome {
  failed: Map<string, string>;
  untried?: string[];
  /** Why those were not tried, if the target could not be reached. */
  outage?: string;
}

/** How long a target has to answer. */
export const TARGET_TIMEOUT_MS = 50_000;

/** Reads the answer that Lambda's own event sources take: `{"batchItemFailures": [{"itemIdentifier"}]}`. */
export function outcomeIn(answer: string, events: OutboundEvent[]): Outcome {
  if (!answer.includes('"batchItemFailures"')) return { failed: new Map() };
  const listed: { itemIdentifier?: string; reason?: string }[] | null | undefined =
    JSON.parse(answer).batchItemFailures;
  if (listed === undefined) throw new Error('batchItemFailures must be at the top of the answer.');
  const failures = listed ?? [];
  const failed = new Map(
    failures.map(({ itemIdentifier = '', reason }) => [
      itemIdentifier,
      String(reason ?? 'The target reported a failure.'),
    ]),
  );
  // Something has failed, and taking all for delivered would lose it.
  if ([...failed.keys()].some((id) => !events.some((event) => event.id === id))) {
    throw new Error('batchItemFailures names a message that was not in the batch.');
  }
  return { failed };
}
