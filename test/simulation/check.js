import * as conservation from './checks/conservation.js';
import { copiesIn } from './checks/copies.js';
import * as leases from './checks/leases.js';
import * as order from './checks/order.js';

function* nobodyGetsIn({ admitted }) {
  for (const request of admitted) yield [9, `${request} was let in`];
}

const checks = Object.values({ ...conservation, ...leases, ...order, nobodyGetsIn });

/** What the history shows to be broken, each under its number in docs/guarantees.md. */
export function violationsIn(history) {
  const traced = copiesIn(history);
  return checks
    .flatMap((check) => [...check(history, traced)])
    .map(([guarantee, what]) => `${guarantee}: ${what}`);
}
