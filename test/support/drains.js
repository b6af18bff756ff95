import { allDrainers } from '../../shared/workers/drains/all.ts';
import { drain } from '../../shared/workers/drains/drain.ts';

const drainOn = (type, field) => (broker, reference, hasTime) =>
  drain(broker, allDrainers, { type, [field]: reference }, hasTime);

export const drainOutbox = drainOn('OutboxReady', 'outbox');
export const drainByPush = drainOn('PushReady', 'queue');
export const drainByForwarding = drainOn('RelayReady', 'queue');
