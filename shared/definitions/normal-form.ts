import { isDeepStrictEqual } from 'node:util';
import { deploymentDefaults } from '../access/deployment.ts';
import { settleScopes } from '../aliases/check.ts';
import { grouped } from '../collections.ts';
import type { Named } from '../routing/paths.ts';
import { relativeTo } from '../routing/paths.ts';
import { digest } from '../storage/layout.ts';
import type { Item, Kind, Settings } from './items.ts';
import { definitionsOf, idOf, isBuiltIn, secretFieldOf } from './items.ts';
import type { Definitions } from './schema.ts';

/** These mean the same as nothing. Elsewhere a default that is written down overrides a policy, so it counts. */
const silent: Partial<Record<Kind, Settings>> = {
  deployment: deploymentDefaults,
  user: { description: '', groups: [] },
  destination: { closedQueuePoints: [], closedMediationPoints: [] },
};

/** An item as the broker would store it, so that two ways to say one thing are no difference. */
export function normalised(item: Item): Item {
  const { kind, bus = '' } = item;
  const said = Object.entries(item.settings).filter(
    ([name, value]) => value != null && !isDeepStrictEqual(value, silent[kind]?.[name]),
  );
  const settings: Settings = JSON.parse(JSON.stringify(Object.fromEntries(said)));
  if (settings.exceptionDestination)
    settings.exceptionDestination = relativeTo(bus, settings.exceptionDestination as Named);
  if (kind !== 'destination') return { ...item, settings };
  if (settings.type === 'topicSpace') delete settings.engines;
  settleScopes(item.name, settings);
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
  const items = stored.map(normalised).filter((item) => {
    const isBare = Object.keys(item.settings).every((name) => name === 'type');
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
