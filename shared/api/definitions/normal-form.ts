import { isDeepStrictEqual } from 'node:util';
import { grouped } from '../../collections.ts';
import { digest } from '../../digest.ts';
import type { Definitions } from '../schemas/definitions.ts';
import { exportsOf, normalisePointLists } from '../schemas/destination-settings.ts';
import { deploymentDefaults } from '../values/deployment.ts';
import type { Named } from '../values/routing-paths.ts';
import { relativeTo } from '../values/routing-paths.ts';
import { EXPORT_PREFIX, exporterSettings } from '../values/transport-names.ts';
import type { Item, Kind, Settings } from './items.ts';
import { definitionsOf, idOf, isBuiltIn, isExporter, secretFieldOf } from './items.ts';
import { sourceIdOf } from './references.ts';

/** These mean the same as nothing. Elsewhere a default that is written down overrides a policy, so it counts. */
const silent: Partial<Record<Kind, Settings>> = {
  deployment: deploymentDefaults,
  user: { description: '', groups: [] },
  destination: { closedQueuePoints: [], closedMediationPoints: [] },
};

const transportOf = ({ name }: Item) => name.slice(EXPORT_PREFIX.length);

/** What the broker gives an export's subscription. A file has only what differs, with null for what is cleared. */
export const givenSettingsOf = (item: Item): Settings =>
  isExporter(item) ? exporterSettings(transportOf(item)) : {};

/** Whether the topic space, as `items` has it, has the export that this subscription is behind. */
export const isExporting = (exporter: Item, items: Map<string, Item>) =>
  exportsOf(items.get(sourceIdOf(exporter) ?? '')?.settings ?? {}).includes(transportOf(exporter));

function tuningOf(exporter: Item): Settings {
  const given = givenSettingsOf(exporter);
  return Object.fromEntries(
    Object.keys({ ...exporter.settings, ...given })
      .filter((name) => !isDeepStrictEqual(exporter.settings[name], given[name]))
      .map((name) => [name, exporter.settings[name] ?? null]),
  );
}

/** An item as the broker would store it, so that two ways to say one thing are no difference. */
export function normalised(item: Item): Item {
  const { kind, bus = '' } = item;
  const said = Object.entries({ ...givenSettingsOf(item), ...item.settings }).filter(
    ([name, value]) => value != null && !isDeepStrictEqual(value, silent[kind]?.[name]),
  );
  const settings: Settings = JSON.parse(JSON.stringify(Object.fromEntries(said)));
  if (settings.exceptionDestination)
    settings.exceptionDestination = relativeTo(bus, settings.exceptionDestination as Named);
  if (kind !== 'destination') return { ...item, settings };
  if (settings.type === 'topicSpace') delete settings.engines;
  normalisePointLists(item.name, settings);
  for (const gates of [settings.closedQueuePoints, settings.closedMediationPoints])
    (gates as string[] | undefined)?.sort();
  const type = isBuiltIn(item) ? 'topicSpace' : 'queue';
  return { ...item, settings: { type, ...settings } };
}

/** The environment variable that an exported file names for an item's secret. */
const variableFor = ({ bus, kind, name }: Item) =>
  `${bus}_${kind}_${name}`
    .toUpperCase()
    .replace(/[^A-Z0-9]+/g, '_')
    .slice(0, 200);

/** What the broker has, as a file. */
export function exported(stored: Item[]): Definitions {
  const all = new Map(stored.map((item) => [idOf(item), normalised(item)]));
  const written = [...all.values()].map((item) =>
    isExporter(item) ? { ...item, settings: tuningOf(item) } : item,
  );
  const items = written.filter((item) => {
    const isBare = Object.keys(item.settings).every((name) => name === 'type');
    if (isExporter(item)) return !isBare && isExporting(item, all);
    return (
      !item.isOwned &&
      !(isBare && (item.kind === 'deployment' || (item.kind === 'engine' && isBuiltIn(item))))
    );
  });
  const namesakes = grouped(
    items.filter(({ secretDigest }) => secretDigest),
    variableFor,
  );
  const variableOf = (item: Item) =>
    variableFor(item) +
    (namesakes.get(variableFor(item))?.length === 1
      ? ''
      : `_${digest(idOf(item), 8).toUpperCase()}`);
  return definitionsOf(
    items.map((item) => {
      const field = item.secretDigest && secretFieldOf[item.kind];
      return field
        ? { ...item, settings: { ...item.settings, [field]: { secret: variableOf(item) } } }
        : item;
    }),
  );
}
