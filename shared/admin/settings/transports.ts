import { randomBytes } from 'node:crypto';
import type { TransportSettings, TransportView } from '../../api/schemas/transports.ts';
import { BrokerError } from '../../errors.ts';
import { partsOf } from './parts.ts';

export const transports = partsOf<TransportSettings, TransportView>({
  field: 'transports',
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
