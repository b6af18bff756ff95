import {
  type MediationSettings,
  type MediationView,
  mediationDefaults,
} from '../../api/schemas/mediations.ts';
import { destinationsOf, recordsIn } from '../../catalog/destination-records.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { compileFilter } from '../../messaging/messages/filter.ts';
import { partsOf } from './parts.ts';

export const mediations = partsOf<MediationSettings, MediationView>({
  field: 'mediations',
  async check(_, bus, mediation) {
    const { selector, handlers = [] } = mediation.settings;
    compileFilter({ selector });
    for (const [index, handler] of handlers.entries()) {
      compileFilter({ selector: handler.when });
      if (handler.type === 'filter') compileFilter(handler);
      if (handler.type !== 'transport') continue;
      const { type, address } =
        bus.transports?.find(({ name }) => name === handler.transport)?.settings ?? {};
      if (address && (type === 'http' || type === 'lambda')) continue;
      throw new BrokerError(
        'InvalidRequest',
        `handlers[${index}].transport: The bus ${quoted(bus.name)} has no function or endpoint named ${quoted(handler.transport)}.`,
      );
    }
    return mediation;
  },
  async checkUnused(broker, bus, name) {
    for await (const record of recordsIn(broker, destinationsOf(bus))) {
      if (record.settings.mediation !== name) continue;
      throw new BrokerError(
        'InUse',
        `${quoted(record.name)} has this mediation. Clear its setting first.`,
      );
    }
  },
  view: ({ name, settings }) => ({ name, ...mediationDefaults, ...settings }),
});
