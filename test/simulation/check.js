import {
  batchesAreWhole,
  nothingIsDoubled,
  nothingIsInvented,
  nothingIsLost,
} from './checks/conservation.js';
import { copiesIn } from './checks/copies.js';
import { endedLeasesAreRefused, failuresAreCounted, oneHolderAtATime } from './checks/leases.js';
import { loneConsumersSeeOrder, searchesFindAll, strictOrderHolds } from './checks/order.js';

function* nobodyGetsIn({ admitted }) {
  for (const request of admitted) yield [9, `${request} was let in`];
}

const checks = [
  nothingIsLost,
  nothingIsDoubled,
  nothingIsInvented,
  batchesAreWhole,
  oneHolderAtATime,
  endedLeasesAreRefused,
  failuresAreCounted,
  strictOrderHolds,
  loneConsumersSeeOrder,
  searchesFindAll,
  nobodyGetsIn,
];

/** What the history shows to be broken, each under its number in docs/guarantees.md. */
export function violationsIn(history) {
  const traced = copiesIn(history);
  return checks
    .flatMap((check) => [...check(history, traced)])
    .map(([guarantee, what]) => `${guarantee}: ${what}`);
}
