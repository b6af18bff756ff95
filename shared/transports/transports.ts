import { randomBytes } from 'node:crypto';
import type { Broker } from '../broker.ts';
import type { BusRecord } from '../buses/catalog.ts';
import { partsOf } from '../buses/parts.ts';
import { BrokerError } from '../errors.ts';
import type { Target } from '../ports/outbound.ts';
import type { TransportSettings, TransportView } from './schemas.ts';

export const transports = partsOf<TransportSettings, TransportView>({
  field: 'transports',
  noun: 'Transport',
  async check({ outbound }, _, transport, before) {
    const { type, address, secret = before?.settings.secret } = transport.settings;
    if (!type)
      throw new BrokerError('InvalidRequest', 'type: Expected http, lambda, sqs or eventBridge.');
    const obstacle = address && outbound.obstacle({ type, address });
    if (obstacle) throw new BrokerError('InvalidRequest', `address: ${obstacle}`);
    if (type !== 'http' || secret)
      return { ...transport, settings: { ...transport.settings, secret } };
    if (before)
      throw new BrokerError('InvalidRequest', 'secret: Give one, since it is not shown again.');
    return {
      ...transport,
      settings: { ...transport.settings, secret: `whsec_${randomBytes(32).toString('base64')}` },
    };
  },
  view: ({ name, settings }, isNew) => ({
    name,
    ...settings,
    secret: isNew ? settings.secret : undefined,
  }),
});

/** Undefined while the transport is missing or out of reach. Messages for it then wait. */
export function reachableTarget(
  broker: Broker,
  bus: BusRecord,
  transport?: string,
): Target | undefined {
  const { settings } = bus.transports?.find(({ name }) => name === transport) ?? {};
  const target = settings?.address ? { ...settings, address: settings.address } : undefined;
  return target && !broker.outbound.obstacle(target) ? target : undefined;
}
