import type { DestinationSettings } from '../../api/schemas/destination-settings.ts';
import type { Broker } from '../../broker.ts';
import type { Address, Destination } from '../../catalog/destination.ts';
import type { DestinationRecord } from '../../catalog/destination-records.ts';
import type { Location } from '../../catalog/locate.ts';
import { locate } from '../../catalog/locate.ts';
import { importerKey } from '../../catalog/transports.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { markerWrite } from '../../messaging/routing/subscribers.ts';
import { replaceDocument } from '../../records/documents.ts';
import { checkPreconditions, type Edit, etagOf } from '../../records/edits.ts';
import { untilWon } from '../../records/until-won.ts';
import type { Identity } from './edit-record.ts';
import { editedRecord } from './edit-record.ts';
import { scheduleFollowUps } from './follow-up-jobs.ts';
import type { Saved } from './put-in-force.ts';
import { destroyTokenQueue, prepareNewOrder } from './token-queues.ts';

export type Revision = (location: Location) => Promise<DestinationRecord>;

/** The revision that a `PUT` or a `PATCH` makes. */
export const byEdit =
  (broker: Broker, edit: Edit<DestinationSettings>, identity: Identity = {}): Revision =>
  async (location) => {
    const before = location.read?.value;
    if (!before && edit.merge) throw await location.notFound();
    checkPreconditions(
      edit,
      before && etagOf(before.uuid, before.settings),
      quoted(location.key.sk),
    );
    return editedRecord(broker, location, edit, identity);
  };

/** Sets up what the new settings need, before any sender can learn of them. */
async function prepare(
  broker: Broker,
  before: Destination | undefined,
  after: Destination,
): Promise<void> {
  const now = broker.clock.now();
  for (const transport of after.record.settings.import ?? []) {
    await broker.catalog.write({ put: { ...importerKey(after.bus, transport, after.name) } });
  }
  await scheduleFollowUps(broker, before, after, now);
  await prepareNewOrder(broker, before, after, now);
}

/** Stores the revised record, and revises it again if another request has changed it meanwhile. */
export function writeRecord(broker: Broker, address: Address, revise: Revision): Promise<Saved> {
  return untilWon(broker, async () => {
    const location = await locate(broker, address);
    const { read, key, space, resolve } = location;
    const before = read && resolve(read.value);
    const after = resolve(await revise(location));
    if (after.closed || space?.closed) {
      throw new BrokerError(
        'Unavailable',
        `${quoted(after.name)}, or what it is in, is being deleted.`,
      );
    }
    await prepare(broker, before, after);
    const replacement = replaceDocument(key, read, after.record);
    const won = space
      ? await broker.catalog.commit([replacement, markerWrite(broker, space)])
      : (await broker.catalog.write(replacement)).ok;
    if (won) return { before, after };
    // A concurrent change may use the same token queue, but a concurrent creation has its own uuid.
    if (!before) await destroyTokenQueue(broker, after);
    return undefined;
  });
}
