import { requireRole } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import type { DestinationSettings } from '../../api/schemas/destination-settings.ts';
import { exportsOf } from '../../api/schemas/destination-settings.ts';
import type { Caller } from '../../api/values/callers.ts';
import { principalOf, THE_BROKER } from '../../api/values/callers.ts';
import { isSystemName } from '../../api/values/names.ts';
import { EXPORT_PREFIX, exporterSettings } from '../../api/values/transport-names.ts';
import { type Broker, tolerate } from '../../broker.ts';
import { seenThrough } from '../../catalog/aliases.ts';
import { type Address, allPoints, type Destination } from '../../catalog/destination.ts';
import { type DestinationRecord, orderOf } from '../../catalog/destination-records.ts';
import type { Location } from '../../catalog/locate.ts';
import { locate } from '../../catalog/locate.ts';
import { openNamed } from '../../catalog/open.ts';
import { isForwarded } from '../../catalog/points.ts';
import { importerKey } from '../../catalog/transports.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { isTransient, watchPresence } from '../../messaging/consume/presence.ts';
import { replayRetained } from '../../messaging/routing/retained.ts';
import { markerWrite, subscriptionRecords } from '../../messaging/routing/subscribers.ts';
import { sleep } from '../../ports/clock.ts';
import { outlastCaches, stalenessMs } from '../../records/cache.ts';
import { replaceDocument } from '../../records/documents.ts';
import { checkPreconditions, type Edit, etagOf } from '../../records/edits.ts';
import { untilWon } from '../../records/until-won.ts';
import { jobWrite, referenceTo, wakeToForward, wakeToPush } from '../../storage/due-work.ts';
import { tokenQueueOf } from '../../storage/group-tokens.ts';
import { wakeWaiters } from '../../storage/long-poll.ts';
import { retryNow } from '../../storage/retry-state.ts';
import { UnitOfWork } from '../../storage/unit-of-work.ts';
import { checkName } from './check-settings.ts';
import type { Identity } from './edit-record.ts';
import { editedRecord } from './edit-record.ts';
import { permittedEdit, takesOver } from './permit-change.ts';

/** Longer work is finished by the sweep. */
const IN_REQUEST_MS = 10 * SECOND_MS;

const isReordered = (before: Destination | undefined, after: Destination) =>
  before !== undefined &&
  after.record.type === 'topicSpace' &&
  orderOf(before.settings) !== orderOf(after.settings);

function gainsExport(before: Destination | undefined, after: Destination): boolean {
  const known = exportsOf(before?.record.settings ?? {});
  return exportsOf(after.record.settings).some((transport) => !known.includes(transport));
}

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
  if (isTransient(after))
    await watchPresence(broker, after, now + after.settings.consumerTimeoutMs);
  if (isReordered(before, after) || gainsExport(before, after)) {
    // In case this request dies, or has too many subscriptions for its time.
    await broker.store.write(
      jobWrite({ type: 'reorder', space: referenceTo(after) }, now + IN_REQUEST_MS),
    );
  }
  if (!before && after.space)
    await broker.store.write(
      jobWrite({ type: 'replay', queue: referenceTo(after) }, now + 2 * IN_REQUEST_MS),
    );
  if (allPoints(after).some(({ until }) => until !== undefined)) {
    await broker.store.write(
      jobWrite({ type: 'removePoints', queue: referenceTo(after) }, now + SECOND_MS),
    );
  }
  if (before?.record.generations.length === after.record.generations.length) return;
  const tokenQueue = tokenQueueOf(after);
  if (tokenQueue) await broker.groupTokens.create(tokenQueue);
  // SQS asks for a second before a new queue is used. A change waits that long for the caches anyway.
  if (tokenQueue && !before && !after.space) await sleep(broker.clock, stalenessMs(broker));
  if (before)
    await broker.store.write(
      jobWrite({ type: 'retire', queue: referenceTo(after) }, now + broker.graceMs),
    );
}

interface Saved {
  before?: Destination;
  after: Destination;
}

type Revision = (location: Location) => Promise<DestinationRecord>;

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

function writeRecord(broker: Broker, address: Address, revise: Revision): Promise<Saved> {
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
    // A rival's change may use the same turn queue, but a rival's new destination has its own uuid.
    const orphan = before ? undefined : tokenQueueOf(after);
    if (orphan) await broker.groupTokens.destroy(orphan);
    return undefined;
  });
}

/** Resolves once every handler has the changes. */
async function putInForce(broker: Broker, changes: Saved[]): Promise<void> {
  await outlastCaches(broker);
  for (const { before, after } of changes) {
    wakeWaiters(broker, after);
    const old = before && tokenQueueOf(before);
    if (old && old !== tokenQueueOf(after)) await broker.groupTokens.destroy(old);
  }
}

/** Gives each subscription the order that it now inherits. False if time ran out first. */
async function reorderSubscriptions(
  broker: Broker,
  space: Destination,
  deadline: number,
): Promise<boolean> {
  const changes: Saved[] = [];
  let hasTime = true;
  for await (const { name, settings, generations } of subscriptionRecords(broker, space.uuid)) {
    if (generations.at(-1)?.order === orderOf({ ...space.settings, ...settings })) continue;
    hasTime = broker.clock.now() < deadline;
    if (!hasTime) break;
    changes.push(
      await writeRecord(
        broker,
        { ...referenceTo(space), subscription: name },
        byEdit(broker, { settings: {}, merge: true }),
      ),
    );
  }
  if (changes.length > 0) await putInForce(broker, changes);
  return hasTime;
}

/** Adds the subscription behind each export that has none. One whose export has ended is left to drain. */
async function addExporters(broker: Broker, space: Destination): Promise<Saved[]> {
  const added: Saved[] = [];
  for (const transport of exportsOf(space.record.settings)) {
    const address = { ...referenceTo(space), subscription: EXPORT_PREFIX + transport };
    if ((await locate(broker, address)).read) continue;
    added.push(
      await writeRecord(
        broker,
        address,
        byEdit(
          broker,
          { settings: exporterSettings(transport), merge: false },
          { owner: THE_BROKER, isAdministered: true },
        ),
      ),
    );
  }
  return added;
}

/** Does what a change to a topic space has left undone among its subscriptions. False if time ran out first. */
export async function alignSubscriptions(
  broker: Broker,
  space: Destination,
  deadline: number,
): Promise<boolean> {
  const isReorderDone = await reorderSubscriptions(broker, space, deadline);
  const exporters = await addExporters(broker, space);
  if (exporters.length > 0) await putInForce(broker, exporters);
  return isReorderDone;
}

/** The queue may hold messages from before it had `push`, or from while a gate was closed. */
async function wakeDrains(broker: Broker, destination: Destination): Promise<void> {
  const unit = new UnitOfWork(broker);
  if (destination.record.settings.push) await wakeToPush(unit, destination);
  for (const point of allPoints(destination).filter(isForwarded)) {
    await retryNow(broker, point, { starts: !destination.record.settings.mediation });
    await wakeToForward(unit, destination);
  }
  await unit.commit();
}

/** Creates or changes a destination or a subscription, as a caller asks. */
export function saveDestination(
  broker: Broker,
  caller: Caller,
  address: Address,
  edit: Edit<DestinationSettings>,
  { owner, ...given }: Pick<Identity, 'type' | 'uuid' | 'owner'>,
) {
  if (address.subscription === undefined) checkName(address.destination);
  else if (isSystemName(address.subscription) && !edit.merge) checkName(address.subscription);
  return reviseDestination(broker, address, async (location) => {
    const { bus, space, read } = location;
    const rights = await rightsOf(broker, caller, bus);
    if (space && read) {
      // It may have been made, by another, since the caller was let in.
      const { aliases = [] } = await openNamed(broker, bus, address.destination);
      await requireRole(
        broker,
        caller,
        'admin',
        seenThrough(aliases, location.resolve(read.value)),
      );
    }
    const permitted = await permittedEdit(
      broker,
      caller,
      location,
      edit,
      space ? 'subscription' : (given.type ?? 'queue'),
    );
    const isAdministered = space && rights.onBus('admin');
    const identity = {
      ...given,
      owner: principalOf(caller),
      takesOver: takesOver(rights, location, owner),
      isAdministered,
      via: space && address.destination,
    };
    return byEdit(broker, permitted, identity)(location);
  });
}

/** Changes a record, and answers once the change is in force. */
export async function reviseDestination(broker: Broker, address: Address, revise: Revision) {
  const { before, after } = await writeRecord(broker, address, revise);
  // A new queue is found at once, but the fan-out must first hear of a new subscription.
  const exporters = await addExporters(broker, after);
  const hasImports = after.record.settings.import !== undefined;
  if (before || after.space || hasImports || exporters.length > 0)
    await putInForce(broker, [{ before, after }, ...exporters]);
  await wakeDrains(broker, after);
  if (isReordered(before, after))
    await reorderSubscriptions(broker, after, broker.clock.now() + IN_REQUEST_MS);
  if (!before && after.space) {
    await tolerate(
      broker,
      'replay retained publications',
      replayRetained(broker, referenceTo(after), broker.clock.now() + IN_REQUEST_MS),
    );
  }
  return { destination: after, created: !before };
}
