import { DEFAULT_BUS } from '../../shared/buses/catalog.ts';
import { Report } from './report.ts';
import type { Importer, Session, Source } from './session.ts';
import { nameMap } from './session.ts';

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
