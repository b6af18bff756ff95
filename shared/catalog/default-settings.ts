import type { QueueSettings } from '../api/schemas/destinations.ts';
import type { EngineTerms } from '../api/settings/descriptor.ts';
import { namesOf, valuesOf } from '../api/settings/descriptor.ts';
import { lastly } from '../api/settings/field-order.ts';
import { linkVariants } from '../api/settings/link.ts';
import { queueDescriptors } from '../api/settings/queue.ts';
import { routing } from '../api/settings/routing.ts';
import { type Engine, engineDefaults } from './buses.ts';
import type { DestinationRecord } from './destination-records.ts';

/** In the order of a view. */
const DEFAULTS = valuesOf(lastly(queueDescriptors, namesOf(routing)), 'default');
const BY_ENGINE = Object.entries(DEFAULTS).filter(([, value]) => typeof value === 'function');
const OF_A_TEMPORARY_QUEUE = valuesOf(queueDescriptors, 'temporaryQueueDefault');
const OF_A_LINK = valuesOf(linkVariants, 'default');

/** The settings whose default depends on the engine. */
export const engineDependent = BY_ENGINE.map(([name]) => name as keyof QueueSettings);

export function defaultSettings(engine: Engine, record: DestinationRecord): QueueSettings {
  const terms = {
    name: engine.name,
    blockedRetryTimeoutMs:
      engine.settings.blockedRetryTimeoutMs ?? engineDefaults.blockedRetryTimeoutMs,
  };
  const settings = {
    ...DEFAULTS,
    ...(record.settings.temporary && OF_A_TEMPORARY_QUEUE),
    ...(record.type === 'link' && OF_A_LINK),
  };
  for (const [name, defaultOn] of BY_ENGINE)
    settings[name] = (defaultOn as (engine: EngineTerms) => unknown)(terms);
  return settings as QueueSettings;
}
