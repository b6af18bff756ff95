import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { EmbeddedBroker } from '../shared/adapters/embedded/broker.ts';
import { tolerate } from '../shared/broker.ts';
import { SECOND_MS } from '../shared/limits.ts';
import { within } from '../shared/ports/clock.ts';
import type { WakeUp } from '../shared/ports/events.ts';
import { allDrainers } from '../shared/workers/drains/all.ts';
import { drain } from '../shared/workers/drains/drain.ts';
import { sweep } from '../shared/workers/sweep/sweep.ts';
import { Budget, Share } from './budget.ts';

/** Stands in for EventBridge and the functions that it wakes. */
export class Background {
  readonly #running = new Map<string, { again: boolean; done: Promise<void> }>();
  readonly #stop = new AbortController();
  /** Apart from the requests' budgets, since a slow target holds its part for long. */
  readonly #pushes = new Budget(32, 64);

  constructor() {
    setMaxListeners(0, this.#stop.signal);
  }

  get #isStopping(): boolean {
    return this.#stop.signal.aborted;
  }

  readonly #reserveMemory = () => {
    const { signal } = this.#stop;
    const share = new Share(this.#pushes, signal);
    return {
      signal,
      reserveAnswer: (bytes: number) => share.hold(bytes),
      release: () => share.release(),
    };
  };

  /** The same work never runs twice at once. Woken meanwhile, it runs once more. */
  wake(broker: EmbeddedBroker, event: WakeUp): void {
    const name = JSON.stringify(event);
    const known = this.#running.get(name);
    if (known) known.again = true;
    if (known || this.#isStopping) return;
    const run = { again: true, done: Promise.resolve() };
    const repeat = async () => {
      while (run.again && !this.#isStopping) {
        run.again = false;
        await tolerate(broker, 'do background work', this.#work(broker, event, run));
      }
      this.#running.delete(name);
    };
    this.#running.set(name, run);
    run.done = repeat();
  }

  /** What is left is in the due-work list. */
  async stop(): Promise<void> {
    this.#stop.abort();
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  async #work(broker: EmbeddedBroker, event: WakeUp, run: { again: boolean }): Promise<void> {
    if (event.type === 'WorkDue') return this.#sweep(broker, run);
    // A push or a forwarder waits between its steps, and can be stopped there. Fan-out works in slices.
    const hasTime =
      event.type === 'OutboxReady' ? within(broker.clock, SECOND_MS) : () => !this.#isStopping;
    await drain(broker, allDrainers, event, hasTime, this.#reserveMemory);
    run.again ||= !hasTime();
  }

  async #sweep(broker: EmbeddedBroker, run: { again: boolean }): Promise<void> {
    await sweep(broker, SECOND_MS);
    await broker.store.deleteExpired(broker.clock.now());
    // Until the next sweep is due.
    while (broker.shrink() && !run.again && !this.#isStopping) await setImmediate();
  }
}
