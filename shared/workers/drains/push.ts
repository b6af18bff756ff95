import { type Broker, tolerate } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { findReferenced } from '../../catalog/open.ts';
import { reachableTarget } from '../../catalog/transports.ts';
import { hasCode } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { showPresence } from '../../messaging/consume/presence.ts';
import { atMost, sleep } from '../../ports/clock.ts';
import type { Target } from '../../ports/outbound.ts';
import { scheduleOnce } from '../../storage/due-work.ts';
import { LINGER_MS, type RetryState, readPushState, stateFor } from '../../storage/retry-state.ts';
import type { Drainer, DrainTask, DrainWork } from './drain.ts';
import { nextWorkAt } from './next-work.ts';
import { type Batch, pushBatch, takeBatch } from './push-batch.ts';
import { noteResult, termsOf } from './push-state.ts';

// The broker is the consumer of a queue that has `push`. One drain at a time has the lease, which
// is what bounds the concurrency, and it stays alive for work that is due within a minute or so.

const IDLE_MS = 70 * SECOND_MS;
const POLL_MS = 500;

const isDueSoon = async (broker: Broker, destination: Destination) =>
  (await nextWorkAt(broker, destination)) <= broker.clock.now() + IDLE_MS;

class Pusher implements DrainWork {
  readonly #task: DrainTask;
  /** Each with what was known of the target when it began. */
  readonly #calls = new Map<Promise<unknown>, RetryState>();
  /** How the target has been answering. Only this drain changes it, so it is read once. */
  #state?: RetryState;
  #isIdle = false;
  isStopped = false;

  constructor(task: DrainTask) {
    this.#task = task;
  }

  /** Starts one call, or waits a moment. Returns whether to go on. */
  async step(): Promise<boolean> {
    const { broker, reference, hasTime, reserveMemory } = this.#task;
    const destination = await findReferenced(broker, reference);
    const target =
      destination &&
      reachableTarget(broker, destination.bus, destination.record.settings.push?.transport);
    this.isStopped ||= !target;
    if (!destination || !target || this.isStopped || !hasTime()) return this.#waitForCalls();
    const state = stateFor(
      target,
      this.#state ?? (await readPushState(broker, destination, target)),
    );
    this.#state = state;
    const retryAt = state.setback?.retryAt;
    const { concurrency, isProbe, max, avoided, blamed } = termsOf(destination, state);
    // A slow target is not a consumer that has gone.
    if (this.#calls.size > 0) await showPresence(broker, destination);
    if (this.#calls.size >= concurrency || (isProbe && [...this.#calls.values()].includes(state)))
      return this.#waitForCalls();
    if (retryAt && retryAt > broker.clock.now()) return this.#waitFor(retryAt);

    const terms = { max, avoided, waitMs: this.#isIdle ? POLL_MS : 0 };
    const memory = reserveMemory?.();
    const batch = await takeBatch(broker, destination, terms, memory).catch((error) => {
      memory?.release();
      if (
        !memory?.signal.aborted &&
        !hasCode(error, 'ReceiveNotAllowed', 'ExclusiveConsumerAttached', 'EngineStopped')
      )
        throw error;
      this.isStopped = true;
    });
    this.#isIdle = !batch?.messages.length;
    if (!batch || this.#isIdle) {
      memory?.release();
      return this.#calls.size > 0 || (await isDueSoon(broker, destination));
    }
    const call = tolerate(broker, 'settle a push', this.#push(destination, target, batch, blamed));
    this.#calls.set(call, this.#state);
    void call.then(() => {
      this.#calls.delete(call);
      memory?.release();
    });
    return true;
  }

  async #push(
    destination: Destination,
    target: Target,
    batch: Batch,
    blamed?: string[],
  ): Promise<void> {
    const known = this.#state ?? {};
    const result = await pushBatch(this.#task.broker, destination, target, batch, blamed);
    // Of the calls that were under way together, the first to bring news decides.
    if (this.#state !== known) return;
    const state = await noteResult(this.#task.broker, destination, known, batch, result);
    if (state !== known) this.#state = state;
  }

  async #waitForCalls(): Promise<boolean> {
    if (this.#calls.size === 0) return false;
    await atMost(this.#task.broker.clock, POLL_MS, Promise.race(this.#calls.keys()));
    return true;
  }

  async #waitFor(retryAt: number): Promise<boolean> {
    const { broker, reference } = this.#task;
    const { clock } = broker;
    this.isStopped = this.#calls.size === 0 && retryAt > clock.now() + LINGER_MS;
    if (this.isStopped) await scheduleOnce(broker, { type: 'push', queue: reference }, retryAt);
    else await sleep(clock, Math.min(POLL_MS, retryAt - clock.now()));
    return !this.isStopped;
  }

  async finish(): Promise<void> {
    await Promise.all(this.#calls.keys());
  }
}

/** Delivers a queue's messages to the target of its `push` setting. */
export const push: Drainer<'PushReady'> = {
  wokenBy: 'PushReady',
  lease: 'drain',
  async findWork(task, isFirstLook) {
    const destination = await findReferenced(task.broker, task.reference);
    // The event is reason enough to try a receive.
    const hasWork = destination && (isFirstLook || (await isDueSoon(task.broker, destination)));
    return hasWork ? new Pusher(task) : undefined;
  },
};
