import { createHash } from 'node:crypto';
import type { Cell, DestinationType } from './cell.ts';
import { typeOf } from './cell.ts';

const KINDS: Record<DestinationType, string> = {
  queue: 'SIBQueue',
  topicSpace: 'SIBTopicSpace',
  alias: 'SIBDestinationAlias',
  foreign: 'SIBDestinationForeign',
};

/** The configuration id of a bus or a destination, in WebSphere's form. It is the same in every run. */
export function idOf(cell: Cell, bus: string, name?: string): string {
  const number = createHash('sha256').update(`${bus}\n${name}`).digest().readUIntBE(0, 5);
  const kind = KINDS[typeOf((name !== undefined && cell.find(bus, name)) || {})];
  const file = name === undefined ? 'sib-bus.xml#SIBus' : `sib-destinations.xml#${kind}`;
  const id = `${name ?? bus}(cells/busway/buses/${bus}|${file}_${number})`;
  cell.ids.set(id, { bus, name });
  return id;
}

export const busIds = (cell: Cell) =>
  Object.keys(cell.session.definitions.buses ?? {})
    .map((name) => idOf(cell, name))
    .join('\n');
