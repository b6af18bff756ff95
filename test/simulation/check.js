import {
  batchesAreWhole,
  nothingIsDoubled,
  nothingIsInvented,
  nothingIsLost,
} from './checks/conservation.js';
import { copiesIn } from './checks/copies.js';
import {
  listenersHearAllOnce,
  outagesCostNoAttempt,
  restartsEndNonpersistent,
  theLastIsRetained,
} from './checks/features.js';
import {
  endedLeasesAreRefused,
  failuresAreCounted,
  oneLeaseAtATime,
  onlyItsOwnFailureMovesIt,
} from './checks/leases.js';
import { loneConsumersSeeOrder, searchesFindAll, strictOrderHolds } from './checks/order.js';

function* nobodyGetsIn({ admitted }) {
  for (const request of admitted) yield [9, `${request} was let in`];
}

const checks = [
  nothingIsLost,
  nothingIsDoubled,
  nothingIsInvented,
  batchesAreWhole,
  oneLeaseAtATime,
  endedLeasesAreRefused,
  failuresAreCounted,
  onlyItsOwnFailureMovesIt,
  outagesCostNoAttempt,
  listenersHearAllOnce,
  theLastIsRetained,
  restartsEndNonpersistent,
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
