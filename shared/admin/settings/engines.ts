import type { EngineSettings, EngineView } from '../../api/schemas/buses.ts';
import { systemQueueName } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import {
  allBuses,
  type BusRecord,
  type Engine,
  engineDefaults,
  findEngine,
  requireBus,
  requireEngine,
} from '../../catalog/buses.ts';
import { destinationKey } from '../../catalog/destination-records.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import type { Write } from '../../ports/store.ts';
import { documentItem } from '../../records/documents.ts';
import {
  applyEdit,
  checkPreconditions,
  type Edit,
  etagOf,
  type Versioned,
} from '../../records/edits.ts';
import { FULL_SWEEP, jobWrite, wakeSweep } from '../../storage/due-work.ts';
import { newSystemQueue, reviseBus } from './buses.ts';

export function versionedEngine(bus: BusRecord, engine: Engine): Versioned<EngineView> {
  const { name, settings, stopped, number = '' } = engine;
  const state = stopped ? 'stopped' : 'started';
  return {
    view: {
      name,
      ...engineDefaults,
      ...settings,
      state,
      exceptionDestination: systemQueueName(engine),
    },
    etag: etagOf(bus.uuid + name + number, settings),
  };
}

export async function listEngines(broker: Broker, busName: string) {
  const { value: bus } = await requireBus(broker, busName);
  return bus.engines.map((engine) => versionedEngine(bus, engine).view);
}

function addEngine(bus: BusRecord, name: string, alongside: Write[]): Engine {
  if (bus.engines.length >= limits.engines) {
    throw new BrokerError('TooLarge', `A bus has at most ${limits.engines} engines.`);
  }
  if (name.includes('@') || systemQueueName({ name }).length > limits.nameLength) {
    const longest = limits.nameLength - systemQueueName({ name: '' }).length;
    throw new BrokerError(
      'InvalidRequest',
      `An engine's name has no "@", and at most ${longest} characters.`,
    );
  }
  bus.lastEngine = (bus.lastEngine ?? 0) + 1;
  const engine = { name, number: bus.lastEngine, epoch: 0, settings: {} };
  bus.engines.push(engine);
  const system = newSystemQueue(engine);
  alongside.push({ put: documentItem(destinationKey(bus, system.name), system) });
  return engine;
}

export async function showEngine(broker: Broker, busName: string, name: string) {
  const { value: bus } = await requireBus(broker, busName);
  return versionedEngine(bus, requireEngine(bus, name));
}

export async function saveEngine(
  broker: Broker,
  busName: string,
  name: string,
  edit: Edit<EngineSettings>,
) {
  let created = false;
  const bus = await reviseBus(broker, busName, (bus, alongside) => {
    const before = edit.merge ? requireEngine(bus, name) : findEngine(bus, name);
    checkPreconditions(
      edit,
      before && versionedEngine(bus, before).etag,
      `The engine ${quoted(name)}`,
    );
    created = !before;
    const engine = before ?? addEngine(bus, name, alongside);
    engine.settings = applyEdit(engine.settings, edit);
    return bus;
  });
  return { ...versionedEngine(bus, requireEngine(bus, name)), created };
}

/** Changes only the bus's record, so it takes the same time at any depth. The sweep does the rest. */
export async function switchEngine(
  broker: Broker,
  busName: string,
  name: string,
  stopped: boolean,
) {
  const bus = await reviseBus(broker, busName, (bus) => {
    const engine = requireEngine(bus, name);
    if (stopped && !engine.stopped) engine.epoch++;
    engine.stopped = stopped || undefined;
    return bus;
  });
  // After a stop it deletes what was not persistent. After a start it wakes the drains.
  await broker.store.write(jobWrite({ type: FULL_SWEEP, deep: true, bus: busName }, 0));
  await wakeSweep(broker);
  return versionedEngine(bus, requireEngine(bus, name)).view;
}

/** From now on no nonpersistent message from before is delivered. The sweep deletes and counts them. */
export async function restartEngines(broker: Broker): Promise<void> {
  for await (const { name } of allBuses(broker)) {
    await reviseBus(broker, name, (bus) => {
      for (const engine of bus.engines) engine.epoch++;
      return bus;
    });
  }
  await broker.store.write(jobWrite({ type: FULL_SWEEP, deep: true }, 0));
}
