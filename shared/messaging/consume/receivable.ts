import type { ReceiveRequest } from '../../api/schemas/delivery.ts';
import type { Destination, Point } from '../../catalog/destination.ts';
import { pointsGone, pointsInService, pointsNamed } from '../../catalog/points.ts';
import { BrokerError, quoted } from '../../errors.ts';

export function checkReceivable(
  { name, record, settings, sources }: Destination,
  consumer: string | undefined,
): void {
  if (record.type === 'link') {
    throw new BrokerError(
      'InvalidRequest',
      `${quoted(name)} leads to another bus, so it cannot be received from.`,
    );
  }
  if (record.type === 'topicSpace') {
    throw new BrokerError(
      'InvalidRequest',
      `${quoted(name)} is a topic space. Receive from a subscription to it.`,
    );
  }
  if (!settings.receiveAllowed) {
    throw new BrokerError(
      'ReceiveNotAllowed',
      `${quoted(name)} does not deliver messages now. An administrator can set receiveAllowed.`,
    );
  }
  // Where exclusiveness is only implied, a caller without a name is let in while nobody is attached.
  const isImplied = ['maintainStrictMessageOrder', 'shared'].includes(
    sources.receiveExclusive ?? '',
  );
  const needsName = settings.receiveExclusive && !isImplied;
  if (needsName && consumer === undefined) {
    throw new BrokerError(
      'InvalidRequest',
      `consumer: ${quoted(name)} allows one consumer, so each receive must name its own.`,
    );
  }
}

/** Empty while the queue's messages wait for an open point. */
export function pointsToRead(destination: Destination, request: ReceiveRequest): Point[] {
  const named = pointsNamed(destination, request);
  const points = pointsInService(destination, named);
  if (points.length > 0) return points;
  if (destination.points.length === 0) throw pointsGone('ReceiveNotAllowed', destination);
  const { engine } = named.find(({ engine }) => engine.stopped) ?? {};
  if (!engine) return [];
  throw new BrokerError(
    'EngineStopped',
    `The engine ${quoted(engine.name)} is stopped, so ${quoted(destination.name)} has no point in service. An administrator can start it.`,
  );
}
