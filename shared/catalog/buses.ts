import type { BridgeSettings } from '../api/schemas/bridges.ts';
import type { BusSettings, EngineSettings } from '../api/schemas/buses.ts';
import type { ChannelSettings } from '../api/schemas/channels.ts';
import type { MediationSettings } from '../api/schemas/mediations.ts';
import type { TransportSettings } from '../api/schemas/transports.ts';
import type { Broker } from '../broker.ts';
import { BrokerError, quoted } from '../errors.ts';
import type { Key } from '../ports/store.ts';
import { cached } from '../records/cache.ts';
import { type Document, readDocument } from '../records/documents.ts';
import { readPage } from '../records/pages.ts';
import { suggesting } from '../validation/nearest.ts';
import type { Policy } from './policies.ts';

export const engineDefaults = { description: '', blockedRetryTimeoutMs: 5000 };

export const BUSES = 'buses';

/** One item, since every request needs the engines and the policies. */
export interface BusRecord {
  name: string;
  uuid: string;
  createdAt?: number;
  settings: BusSettings;
  engines: [Engine, ...Engine[]];
  policies: Policy[];
  transports?: Part<TransportSettings>[];
  channels?: Part<ChannelSettings>[];
  bridges?: Part<BridgeSettings>[];
  mediations?: Part<MediationSettings>[];
  /** Changes with every grant, so that handlers need not read those again until then. */
  grantsStamp?: string;
  /** The number of the engine that was added last. */
  lastEngine?: number;
  /** Set while the bus is being deleted. */
  closedUntil?: number;
}

export const partNouns = {
  policies: 'Policy',
  transports: 'Transport',
  channels: 'Channel',
  bridges: 'Bridge',
  mediations: 'Mediation',
} as const;
export type PartField = keyof typeof partNouns;

export interface Part<Settings> {
  name: string;
  uuid: string;
  settings: Settings;
  /** For a policy: when a limit was last added or removed. */
  limitedSince?: number;
}

export interface Engine {
  name: string;
  /** Counts restarts. What was stored under an earlier epoch has been through one. */
  epoch: number;
  settings: EngineSettings;
  /** Tells it from an earlier engine of the same name. The first engine has none. */
  number?: number;
  stopped?: boolean;
  /** Set while it is being removed. */
  closedUntil?: number;
}

export const findEngine = (bus: BusRecord, name: string) =>
  bus.engines.find((engine) => engine.name === name);

export function requireEngine(bus: BusRecord, name: string): Engine {
  const engine = findEngine(bus, name);
  if (engine) return engine;
  const names = bus.engines.map((candidate) => candidate.name);
  throw new BrokerError(
    'EngineNotFound',
    suggesting(`The bus ${quoted(bus.name)} has no engine named ${quoted(name)}.`, name, names),
  );
}

export function requirePart<Field extends PartField>(
  bus: BusRecord,
  field: Field,
  name: string,
): NonNullable<BusRecord[Field]>[number] {
  const parts = bus[field] ?? [];
  const part = parts.find((one) => one.name === name);
  if (part) return part;
  const noun = partNouns[field];
  const names = parts.map((other) => other.name);
  throw new BrokerError(
    `${noun}NotFound`,
    suggesting(
      `The bus ${quoted(bus.name)} has no ${noun.toLowerCase()} ${quoted(name)}.`,
      name,
      names,
    ),
  );
}

export const busKey = (name: string): Key => ({ pk: BUSES, sk: name });

export const readBus = ({ catalog }: Broker, name: string) =>
  readDocument<BusRecord>(catalog, busKey(name));

export async function findBus(broker: Broker, name: string): Promise<BusRecord | undefined> {
  return (await cached(broker, `bus/${name}`, () => readBus(broker, name)))?.value;
}

export async function busNotFound(broker: Broker, name: string): Promise<BrokerError> {
  const { records } = await readPage<BusRecord>(broker.catalog, BUSES, {});
  const names = records.map((bus) => bus.name);
  return new BrokerError(
    'BusNotFound',
    suggesting(`No bus is named ${quoted(name)}.`, name, names),
  );
}

export async function openBus(broker: Broker, name: string): Promise<BusRecord> {
  const bus = await findBus(broker, name);
  if (!bus) throw await busNotFound(broker, name);
  return bus;
}

/** Reads past the cache, for a change or for showing settings. */
export async function requireBus(broker: Broker, name: string): Promise<Document<BusRecord>> {
  const bus = await readBus(broker, name);
  if (!bus) throw await busNotFound(broker, name);
  return bus;
}

export async function* allBuses({ catalog }: Broker): AsyncGenerator<BusRecord> {
  let cursor: string | undefined;
  do {
    const page = await readPage<BusRecord>(catalog, BUSES, { cursor });
    yield* page.records;
    cursor = page.cursor;
  } while (cursor);
}
