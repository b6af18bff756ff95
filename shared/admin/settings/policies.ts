import type { PolicyView } from '../../api/schemas/destinations.ts';
import { limitedSinceAfter } from '../../catalog/effective-settings.ts';
import type { Policy } from '../../catalog/policies.ts';
import { BrokerError } from '../../errors.ts';
import { checkSettings } from './check-settings.ts';
import { partsOf } from './parts.ts';

export const policies = partsOf<Policy['settings'], PolicyView>({
  field: 'policies',
  async check(broker, bus, policy, before) {
    if (policy.name.split('.').slice(0, -1).includes('>')) {
      throw new BrokerError('InvalidRequest', 'In a pattern, ">" can only be the last element.');
    }
    const settings = await checkSettings<Policy['settings']>(
      broker,
      bus,
      policy.settings,
      before?.settings,
    );
    return {
      ...policy,
      settings,
      limitedSince: limitedSinceAfter(before, settings, broker.clock.now()),
    };
  },
  view: ({ name, settings }) => ({ pattern: name, ...settings }),
});
