import type { Broker } from '../broker.ts';
import type { Partition } from '../catalog/destination.ts';
import type { Item } from '../ports/store.ts';
import { headerKey } from './layout.ts';
import type { Change } from './unit-of-work.ts';
import { locateChunk } from './walk.ts';

/** One message keeps all those behind it waiting, until it may be tried again. */
export interface Hold {
  position: string;
  slot: number;
  until: number;
  /** Whether it is past the failure limit, rather than in a redelivery delay. */
  blocks: boolean;
}

export function blockPartition(change: Change, partition: Partition, hold: Hold): void {
  change.write({ update: headerKey(partition), set: { hold: JSON.stringify(hold) } });
}

export function holdIn(header: Item | undefined): Hold | undefined {
  return header?.hold ? JSON.parse(header.hold as string) : undefined;
}

/** A block ends early when an operator gives the message somewhere to go. */
export const mayHold = ({ point }: Partition, hold: Hold, now: number) =>
  hold.until > now && !(hold.blocks && point.queue.settings.exceptionDestination);

/** Any hold ends when its message is removed. */
export async function isInForce(
  broker: Broker,
  partition: Partition,
  hold: Hold | undefined,
): Promise<boolean> {
  if (!hold || !mayHold(partition, hold, broker.clock.now())) return false;
  const chunk = await locateChunk(broker, partition, hold.position);
  return chunk?.waiting.includes(hold.slot) ?? false;
}
