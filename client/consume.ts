import type { Loop, LoopOptions } from './loop.ts';
import type { Message } from './message.ts';

export interface ConsumeOptions extends LoopOptions {
  /** How many to fetch at once. If the process dies, each of them counts a failure. Default 1. */
  max?: number;
  /** How long the end of the loop waits for messages still being worked on. Default 30 s. */
  drainMs?: number;
}

/** How long a stop waits for a loop's body that has settled its message. That body may be awaiting `close`. */
const SETTLED_BODY_MS = 1000;

const ABANDONED = "The consumer's loop ended, by a throw or a break, with this message unsettled.";

export async function* consume(
  loop: Loop,
  { max, drainMs = 30_000 }: Pick<ConsumeOptions, 'max' | 'drainMs'>,
): AsyncGenerator<Message, void> {
  const { leases, signal } = loop;
  let fetched: Message[] = [];
  let current: Message | undefined;
  let settlesOutside = false;
  let timer: NodeJS.Timeout | undefined;
  let ending: Promise<void> | undefined;

  async function end(): Promise<void> {
    // JavaScript tells an iterator that its loop has ended, but not whether by a throw or a break. A loop
    // that settles outside its body may still be working on the message, so there it is left to lapse.
    if (current && leases.has(current) && !settlesOutside)
      await current.nack({ reason: ABANDONED }).catch(() => {});
    await loop.release(fetched);
    // After a break or a throw nobody may be working on what is leased, so only a shutdown waits.
    await loop.end(signal.aborted ? drainMs : 0);
  }
  function endOnce(): Promise<void> {
    ending ??= end();
    return ending;
  }
  function onStop(): void {
    if (current && leases.isSettled(current)) timer = setTimeout(endOnce, SETTLED_BODY_MS);
  }

  signal.addEventListener('abort', onStop);
  try {
    while (!signal.aborted) {
      if (fetched.length === 0) {
        fetched = [...(await loop.poll(max)).messages];
        continue;
      }
      const message = fetched.shift() as Message;
      if (!leases.has(message)) continue;
      current = message;
      yield message;
      current = undefined;
      settlesOutside ||= leases.has(message);
    }
  } finally {
    signal.removeEventListener('abort', onStop);
    clearTimeout(timer);
    await endOnce();
  }
}
