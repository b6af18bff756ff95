import type { BusDefinition, Definitions } from '../../shared/api/schemas/definitions.ts';
import type { QueueSettings } from '../../shared/api/schemas/destinations.ts';
import { DEFAULT_BUS, DEFAULT_ENGINE } from '../../shared/api/values/names.ts';
import type { BusRecord, Engine } from '../../shared/catalog/buses.ts';
import type { Address } from '../../shared/catalog/destination.ts';
import type { DestinationRecord } from '../../shared/catalog/destination-records.ts';
import { effectiveSettings } from '../../shared/catalog/effective-settings.ts';
import { Report } from './report.ts';

// A vendor's commands are carried out on definitions in memory. `import` starts from none, and writes what results.
// `run` starts from a broker's own, and applies the difference.

/** Text that has been read, without a byte-order mark, and with every line ending in a line feed. */
export interface Source {
  file: string;
  text: string;
}

export interface Session {
  /** Change it in place. Its maps have no prototype, since any text can be a name: make new ones with `nameMap`. */
  definitions: Definitions;
  report: Report;
  /** The bus of a command that names none. */
  bus: string;
  /** From `--var NAME=VALUE`. */
  variables: Map<string, string>;
  /** Whether this is `run`. Then what a command refers to exists already, or is missing for good. */
  isLive: boolean;
  /** The uuid of a destination that the broker has. */
  uuidOf(bus: string, destination: string): string | undefined;
  /** A line that the script shows. `import` drops it. */
  print(line: string): void;
  /** What the script empties. `run` purges these before its changes. */
  purges: Address[];
}

export interface Importer {
  /** Carries out one file's commands. One that cannot be read is reported, and does not stop the rest. */
  read(source: Source): void;
  /** Called after the last file, for what had to wait for later definitions. */
  finish(): void;
}

export const nameMap = <T>(): Record<string, T> => Object.create(null);

/** The definition of a bus, which is added if need be. */
export function busOf({ definitions }: Session, name: string): BusDefinition {
  definitions.buses ??= nameMap();
  definitions.buses[name] ??= {};
  return definitions.buses[name];
}

/**
 * What a destination's callers get: its own settings, and its policies', engine's and the defaults where it has none.
 * An alias has only its own.
 */
export function effectiveOf(
  { definitions }: Session,
  busName: string,
  name: string,
): QueueSettings {
  const { policies = {}, engines = {}, destinations = {} } = definitions.buses?.[busName] ?? {};
  const { type, ...own } = destinations[name] ?? {};
  const engineName = own.engines?.[0] ?? DEFAULT_ENGINE;
  const engine = { name: engineName, epoch: 0, settings: engines[engineName] ?? {} } as Engine;
  const parts = Object.entries(policies).map(([pattern, settings]) => ({
    name: pattern,
    settings,
  }));
  const record = { name, type: type ?? 'queue', settings: own } as DestinationRecord;
  return effectiveSettings({ policies: parts } as BusRecord, engine, record).settings;
}

/** The same definitions, in maps without a prototype. */
function withNameMaps<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withNameMaps) as T;
  if (typeof value !== 'object' || value === null) return value;
  const copy = nameMap<unknown>();
  for (const [name, inner] of Object.entries(value)) copy[name] = withNameMaps(inner);
  return copy as T;
}

export function newSession({ definitions = {}, ...given }: Partial<Session> = {}): Session {
  return {
    definitions: withNameMaps(definitions),
    report: new Report(),
    bus: DEFAULT_BUS,
    variables: new Map(),
    isLive: false,
    uuidOf: () => undefined,
    print() {},
    purges: [],
    ...given,
  };
}

export const sourceOf = (file: string, text: string): Source => ({
  file,
  text: text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'),
});

export function carryOut(importer: Importer, sources: Source[]): void {
  for (const source of sources) importer.read(source);
  importer.finish();
}
