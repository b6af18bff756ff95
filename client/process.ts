import { AsyncLocalStorage } from 'node:async_hooks';
import { inspect } from 'node:util';
import { limits } from '../shared/limits.ts';
import type { Loop, LoopOptions } from './loop.ts';
import type { Message } from './message.ts';

export type Handler = (message: Message) => unknown;

export interface ProcessOptions extends LoopOptions {
  /** The most calls of the handler at once. Default 1. */
  concurrency?: number;
  /**
   * Told when the handler has thrown, or a settlement has failed. If it throws, `process` ends with that
   * error. Default: write to the standard error.
   */
  onError?(error: unknown, message: Message): unknown;
}

/** The loop whose handler is running. */
export const callingLoop = new AsyncLocalStorage<Loop>();

const report = (error: unknown, { id }: Message) =>
  console.error(`busway: The message ${id} was not processed.`, error);

/** Anything can be thrown, and not everything can be made a string. */
const reasonOf = (error: unknown) =>
  error instanceof Error || typeof error === 'string' ? String(error) : inspect(error);

export async function processEach(
  loop: Loop,
  handler: Handler,
  { concurrency, onError = report }: Pick<ProcessOptions, 'onError'> & { concurrency: number },
): Promise<void> {
  const { leases, signal } = loop;
  const running = new Set<Promise<void>>();
  const fatal: unknown[] = [];
  const isRunning = () => !signal.aborted && fatal.length === 0;
  let onFinish = () => {};

  /** Returns whether all went well. */
  async function handle(message: Message): Promise<boolean> {
    const errors: unknown[] = [];
    const note = (error: unknown) => errors.push(error);
    await callingLoop.run(loop, async () => handler(message)).catch(note);
    if (!leases.isSettled(message)) {
      const hasFailed = errors.length > 0;
      const settling = hasFailed
        ? message.nack({ reason: reasonOf(errors[0]) })
        : message.acknowledge();
      await settling.catch(note);
    }
    for (const error of errors) await callingLoop.run(loop, onError, error, message);
    return errors.length === 0;
  }

  /** After a failure, what is behind it goes back, so that it cannot overtake. */
  async function inOrder(messages: Message[]): Promise<void> {
    let begun = 0;
    try {
      for (const message of messages) {
        if (!isRunning() || !leases.has(message)) break;
        begun++;
        if (!(await handle(message))) break;
      }
    } catch (error) {
      fatal.push(error);
    }
    await loop.release(messages.slice(begun));
  }

  function start(messages: Message[]): void {
    const run = inOrder(messages).then(() => {
      running.delete(run);
      loop.interruptPoll();
      onFinish();
    });
    running.add(run);
  }

  try {
    while (isRunning()) {
      const free = Math.min(concurrency - running.size, limits.batchMessages);
      if (free === 0) {
        await new Promise<void>((resolve) => {
          onFinish = resolve;
        });
        continue;
      }
      const busy = running.size > 0 || undefined;
      const { messages, ordered, isolated } = await loop.poll(free, busy);
      if (isolated) {
        // If the process dies, this message is blamed. So it is leased only while nothing else is.
        if (busy) await Promise.all([loop.release(messages), ...running]);
        else await inOrder(messages);
      } else if (!ordered) for (const message of messages) start([message]);
      else if (messages.length > 0) start(messages);
    }
  } finally {
    await Promise.all(running);
    await loop.end();
  }
  if (fatal.length > 0) throw fatal[0];
}
