import type { ReplyRight } from '../../access/reply-right.ts';
import type { Rights } from '../../access/rights.ts';
import { type Named, relativeTo } from '../../api/values/routing-paths.ts';
import type { BusRecord } from '../../catalog/buses.ts';
import type { Destination, DestinationRef } from '../../catalog/destination.ts';
import { digest } from '../../digest.ts';
import { SECOND_MS } from '../../limits.ts';
import type { Key, Write } from '../../ports/store.ts';
import { documentItem } from '../../records/documents.ts';

// Whoever is given a request may answer it. The broker remembers that, so a reply is an ordinary send
// in any protocol. There is a partition for each reply address, and its sort keys are RESPONDER#REQUEST.

export interface PendingRequest extends ReplyRight {
  until: number;
  /** The sort keys of the request: one for each correlation id that its reply may have. */
  keys: string[];
  /** Where it was pushed from. Its responders are that queue's receivers. */
  pushedFrom?: DestinationRef;
}

/** The name by which a destination was reached. */
export const nameUsedFor = ({ aliases, foreign, name }: Destination): Named =>
  aliases ? name : (foreign ?? name);

const written = (bus: BusRecord, named: Named) => {
  const short = relativeTo(bus.name, named);
  return typeof short === 'string' ? [short] : [short.bus, short.destination];
};

export const pendingRequestsFor = (bus: BusRecord, address: Named) =>
  `held#${digest(JSON.stringify([bus.uuid, written(bus, address)]), 40)}`;

export const PUSHED = 'q';

export const responders = {
  user: ({ identity }: Rights) => `u${digest(identity, 24)}#`,
  receiversOf: ({ uuid }: Pick<Destination, 'uuid'>) => `${PUSHED}${uuid}#`,
  /** The broker at its other end. */
  link: ({ uuid }: Destination) => `l${uuid}#`,
};

/** MQ's REST API writes an id as 24 bytes, so all the ways of writing those bytes are one id. */
function asBytes(id: string): string {
  const hex = /^(?:ID:([\da-f]{48})|([\da-f]{32}))$/.exec(id);
  return (hex?.[1] ?? hex?.[2] ?? Buffer.from(id).toString('hex')).padEnd(48, '0');
}

/** What follows the responder in a sort key. `onward` is the reply's forward path. */
export const requestPart = (bus: BusRecord, correlationId: string, onward: Named[]) =>
  digest(JSON.stringify([asBytes(correlationId), onward.map((hop) => written(bus, hop))]), 32);

export const pendingRequestWrites = (pk: Key['pk'], pending: PendingRequest): Write[] =>
  pending.keys.map((sk) => ({
    put: { ...documentItem({ pk, sk }, pending), ttl: Math.ceil(pending.until / SECOND_MS) },
  }));
