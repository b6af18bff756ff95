import type { Broker } from '../broker.ts';
import type { Partition } from '../catalog/destination.ts';
import type { Item } from '../ports/store.ts';
import { headerKey } from './layout.ts';
import type { UnitOfWork } from './unit-of-work.ts';
import { locateChunk } from './walk.ts';

/** One message keeps all those behind it waiting, until it may be tried again. */
export interface Block {
  position: string;
  slot: number;
  until: number;
  /** Whether it is past the failure limit, rather than in a redelivery delay. */
  blocks: boolean;
}

/** A block is stored as the header's `hold`. */
export function blockPartition(unit: UnitOfWork, partition: Partition, block: Block): void {
  unit.write({ update: headerKey(partition), set: { hold: JSON.stringify(block) } });
}

export function blockIn(header: Item | undefined): Block | undefined {
  return header?.hold ? JSON.parse(header.hold as string) : undefined;
}

/** A block ends early when an operator gives the message somewhere to go. */
export const mayBlock = ({ point }: Partition, block: Block, now: number) =>
  block.until > now && !(block.blocks && point.destination.settings.exceptionDestination);

/** Any block ends when its message is removed. */
export async function isInForce(
  broker: Broker,
  partition: Partition,
  block: Block | undefined,
): Promise<boolean> {
  if (!block || !mayBlock(partition, block, broker.clock.now())) return false;
  const chunk = await locateChunk(broker, partition, block.position);
  return chunk?.waiting.includes(block.slot) ?? false;
}
