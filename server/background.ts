import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { EmbeddedBroker } from '../shared/adapters/embedded/broker.ts';
import { tolerate } from '../shared/broker.ts';
import { SECOND_MS } from '../shared/limits.ts';
import type { WakeUp } from '../shared/ports/events.ts';
import { drainOutbox } from '../shared/workers/drains/fan-out.ts';
import { drainByForwarding } from '../shared/workers/drains/forward.ts';
import { drainByPush } from '../shared/workers/drains/push.ts';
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

  readonly #reserve = () => {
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
    const deadline = broker.clock.now() + SECOND_MS;
    if (event.type === 'PushReady' || event.type === 'RelayReady') {
      const drain = event.type === 'PushReady' ? drainByPush : drainByForwarding;
      await drain(broker, event.queue, () => !this.#isStopping, this.#reserve);
      return;
    }
    if (event.type === 'OutboxReady') {
      await drainOutbox(broker, event.outbox, deadline);
      run.again ||= broker.clock.now() >= deadline;
      return;
    }
    await sweep(broker, SECOND_MS);
    await broker.store.deleteExpired(broker.clock.now());
    // Until the next sweep is due.
    while (broker.shrink() && !run.again && !this.#isStopping) await setImmediate();
  }
}
