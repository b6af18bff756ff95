import { installAdministratorKey, type KeySource } from '../../access/administrator-key.ts';
import { auditDone } from '../../access/audit-trail.ts';
import { THE_BROKER } from '../../api/values/callers.ts';
import { DEFAULT_BUS } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { DAY_MS, HOUR_MS } from '../../limits.ts';
import { replaceDocument } from '../../records/documents.ts';
import { FULL_SWEEP, jobWrite } from '../../storage/due-work.ts';
import { createBus } from './buses.ts';

/** Runs at every deployment and every embedded start, and changes only what is missing or new. */
export async function setUp(
  broker: Broker,
  administratorKey: string,
  source: KeySource = 'given',
): Promise<void> {
  const now = broker.clock.now();
  const wasReplaced = await installAdministratorKey(broker, administratorKey, source);
  await Promise.all([
    createBus(broker, DEFAULT_BUS, {}),
    // These two jobs put themselves back in the list, so they must enter it only once.
    broker.store.commit([
      replaceDocument({ pk: 'deployment', sk: 'recurringWork' }, undefined, { since: now }),
      jobWrite({ type: FULL_SWEEP, deep: false }, now + HOUR_MS),
      jobWrite({ type: 'collect', from: '', fullPassAt: now + DAY_MS }, now + broker.graceMs),
    ]),
  ]);
  if (wasReplaced) await auditDone(broker, { user: THE_BROKER, action: 'replaceFirstKey' });
}
