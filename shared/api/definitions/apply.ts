import pLimit from 'p-limit';
import { grouped } from '../../collections.ts';
import { BrokerError, invalid } from '../../errors.ts';
import { limits } from '../../limits.ts';
import type { Administration } from './administration.ts';
import { codeOf } from './administration.ts';
import { carryOut, resourceOf } from './calls.ts';
import type { Wave } from './graph.ts';
import type { Item, Name } from './items.ts';
import { granteeOf, idOf, isExporter, labelOf } from './items.ts';
import type { Task, TaskNode } from './order.ts';
import { needsDeletion, type Step } from './plan.ts';
import { sourceIdOf } from './references.ts';
import { checkEmpty, removeDestination } from './removal.ts';
import { type Applier, scheduleOf } from './schedule.ts';

/** On AWS a change answers only once every cache has lapsed, so many wait side by side. */
const AT_ONCE = 32;

/** These all rewrite one record, the bus's or the deployment's, so more would only get in each other's way. */
const AT_ONCE_ON_ONE_RECORD = 12;

export interface Failure {
  step: Step;
  code: string;
  detail: string;
}

export interface ApplyResult {
  failures: Failure[];
  /** What depends on a step that failed. Every deletion depends on every change, which may be taking its place. */
  skipped: Step[];
  /** Those of the skipped that are partly done, such as a topic space that is created but still closed. */
  begun: Step[];
  /** Those that the broker made. A `secret` is not enumerable, so a result that is printed or logged does not show it. */
  secrets: { item: Item; secret: string }[];
}

/** What one request takes together: one task, or many grants of one user or group. */
type Batch = [Wave<Task>[number], ...Wave<Task>];

function batchesOf(wave: Wave<Task>): Batch[] {
  const keyOf = ({ task: { step } }: Batch[0]) =>
    step.item.kind === 'grant' ? granteeOf(step.item) : step;
  return [...grouped(wave, keyOf).values()].flatMap(
    (tasks) =>
      Array.from({ length: Math.ceil(tasks.length / limits.grantsAtOnce) }, (_, index) =>
        tasks.slice(index * limits.grantsAtOnce, (index + 1) * limits.grantsAtOnce),
      ) as Batch[],
  );
}

const isEmpty = ({ action, differences }: Step) => action === 'modify' && differences.length === 0;

const stillNamed = (by: Name, code: 'InUse' | 'DestinationNotEmpty' = 'InUse') =>
  new BrokerError(code, `The ${labelOf(by)} still names it. Change or delete that first.`);

/** Takes a plan's steps, in an order that is safe under traffic. One that is refused stops all that depends on it. */
export async function apply(
  call: Administration,
  steps: Step[],
  stored: Item[],
  { applier, onProgress }: { applier?: Applier; onProgress?(done: number): void } = {},
): Promise<ApplyResult> {
  const { waves, stopped, stop } = scheduleOf(steps, stored, applier);
  const before = new Map(stored.map((item) => [idOf(item), item]));
  const subscriptions = grouped(
    stored.filter(({ kind }) => kind === 'subscription'),
    sourceIdOf,
  );
  const failures: Failure[] = [];
  const secrets: ApplyResult['secrets'] = [];
  const [touched, ended] = [new Set<Step>(), new Set<Step>()];
  const done = new Set<TaskNode>();

  async function take([{ task }, ...others]: Batch): Promise<void> {
    const { step, part, inner = [] } = task;
    const { action, item, namedBy: [by] = [] } = step;
    if (by) throw stillNamed(by);
    if (needsDeletion(step))
      throw invalid(
        'To change its type, it has to be deleted and created again. That takes --delete.',
      );
    if (part === 'check') return checkEmpty(call, item);
    if (item.kind === 'grant') {
      const grants = [item.settings, ...others.map(({ task }) => task.step.item.settings)];
      const body = { [action === 'delete' ? 'remove' : 'add']: grants };
      await call({ method: 'PATCH', ...resourceOf(item), body });
    } else if (
      item.kind === 'destination' &&
      ['delete', 'replace'].includes(action) &&
      !touched.has(step)
    ) {
      const all = subscriptions.get(idOf(item)) ?? [];
      const going = new Set(inner.map((one) => idOf(one.item)));
      const staying = all.find((one) => !isExporter(one) && !going.has(idOf(one)));
      if (staying) throw stillNamed(staying, 'DestinationNotEmpty');
      const replacement = action === 'replace' ? part : undefined;
      await removeDestination(call, before.get(idOf(item)) as Item, all, replacement);
    } else {
      const secret = await carryOut(call, part);
      if (secret)
        secrets.push(Object.defineProperty({ item, secret }, 'secret', { enumerable: false }));
    }
  }

  async function attempt(batch: Batch): Promise<void> {
    try {
      await take(batch);
      for (const { node, task } of batch) {
        if (task === node.task) done.add(node);
        if (task.part !== 'check' && !isEmpty(task.part)) touched.add(task.step);
        if (!task.isPartial) ended.add(task.step);
        for (const step of task.inner ?? []) ended.add(step);
      }
    } catch (error) {
      const code = codeOf(error);
      if (!code || code === 'Unreachable' || code === 'Unauthenticated') throw error;
      // One bad grant must not keep out those beside it, unless it may be a profile that narrows them.
      const hasProfile = batch.some(({ task }) => task.step.item.settings.profile);
      if (batch.length > 1 && code === 'InvalidRequest' && !hasProfile) {
        for (const one of batch) await attempt([one]);
        return;
      }
      for (const { node, task } of batch) {
        stop(node, done);
        ended.add(task.step);
        failures.push({ step: task.step, code, detail: (error as Error).message });
      }
    }
    onProgress?.(ended.size);
  }

  for (const wave of waves) {
    const [apart, together] = [pLimit(AT_ONCE), pLimit(AT_ONCE_ON_ONE_RECORD)];
    const attempts = batchesOf(wave.filter(({ node }) => !stopped.has(node))).map((batch) => {
      const { kind } = batch[0].task.step.item;
      const isApart = ['destination', 'link', 'subscription'].includes(kind);
      return (isApart ? apart : together)(attempt, batch);
    });
    await Promise.all(attempts).finally(() => {
      apart.clearQueue();
      together.clearQueue();
    });
  }
  const skipped = steps.filter((step) => !ended.has(step));
  return { failures, skipped, begun: skipped.filter((step) => touched.has(step)), secrets };
}
