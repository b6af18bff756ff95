import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import { BrokerError } from '../../errors.ts';
import { counted } from '../../words.ts';
import type { Administration } from './administration.ts';
import { carryOut, messagesOn } from './calls.ts';
import type { Item } from './items.ts';
import { isExporter, labelOf } from './items.ts';
import { isExporting, normalised } from './normal-form.ts';
import type { Step } from './plan.ts';
import { sourceIdOf } from './references.ts';

const AT_ONCE = 8;

/** How long a closed topic space has to pass on its last publications. */
const FAN_OUT_WAITS_MS = [50, 200, 750, 2000];

const deletionOf = (item: Item): Step => ({ action: 'delete', item, differences: [] });

/** Gives some settings the values that `values` has, and clears those that it lacks. */
const changeOf = (item: Item, names: string[], values = item.settings): Step => ({
  action: 'modify',
  item,
  differences: names.map((setting) => ({ setting, to: values[setting] })),
});

const creationOf = (item: Item): Step => ({
  action: 'create',
  item,
  differences: Object.entries(item.settings).map(([setting, to]) => ({ setting, to })),
});

/** All that were begun have ended, even if one fails. */
async function forAll(items: Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  const limit = pLimit(AT_ONCE);
  const outcomes = await Promise.allSettled(items.map((item) => limit(work, item)));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

export async function checkEmpty(call: Administration, item: Item, waitsMs: number[] = []) {
  for (const waitMs of [...waitsMs, undefined]) {
    const count = await messagesOn(call, item);
    if (count === 0) return;
    if (waitMs === undefined)
      throw new BrokerError(
        'DestinationNotEmpty',
        `The ${labelOf(item)} holds ${counted(count, 'message')}. Receive or purge them first.`,
      );
    await setTimeout(waitMs);
  }
}

/**
 * Deletes a destination with its subscriptions, and creates its replacement if it has one. It accepts nothing while a
 * subscription is missing, and if any of this is refused, all comes back as it was.
 */
export async function removeDestination(
  call: Administration,
  stored: Item,
  subscriptions: Item[],
  replacement?: Step,
): Promise<void> {
  const before = normalised(stored);
  const closed = { ...before, settings: { ...before.settings, sendAllowed: false } };
  const exports = ['export', 'topicPolicies'];
  const hasExporters = subscriptions.some(isExporter);
  const gone: Item[] = [];
  let isDeleted = false;

  async function restore(): Promise<void> {
    if (isDeleted) await carryOut(call, creationOf(subscriptions.length > 0 ? closed : before));
    else if (hasExporters) await carryOut(call, changeOf(before, exports));
    await forAll(gone, async (item) => {
      // The broker has made an export's subscription again, but without its tuning.
      if (!isExporter(item)) await carryOut(call, creationOf(item));
      else if (isExporting(item, new Map([[sourceIdOf(item) ?? '', before]])))
        await carryOut(call, changeOf(item, Object.keys(item.settings)));
    });
    if (subscriptions.length > 0) await carryOut(call, changeOf(before, ['sendAllowed']));
  }

  await forAll(subscriptions, (item) => checkEmpty(call, item));
  try {
    if (subscriptions.length > 0) {
      await carryOut(call, changeOf(closed, ['sendAllowed']));
      await checkEmpty(call, before, FAN_OUT_WAITS_MS);
      if (hasExporters) await carryOut(call, changeOf(before, exports, {}));
      await forAll(subscriptions, async (item) => {
        await carryOut(call, deletionOf(item));
        gone.push(item);
      });
    }
    await carryOut(call, deletionOf(before));
    isDeleted = true;
    if (replacement) await carryOut(call, { ...replacement, action: 'create' });
  } catch (error) {
    await restore();
    throw error;
  }
}
