/** A destination's name on the bus in hand, or its bus and its name. */
export type Named = string | { bus: string; destination: string };

export const qualified = (named: Named, bus: string) =>
  typeof named === 'string' ? { bus, destination: named } : named;

/** The shortest way to write it on this bus. */
export const relativeTo = (bus: string, named: Named): Named =>
  typeof named !== 'string' && named.bus === bus ? named.destination : named;

export const reversePathOf = (message: { replyTo?: Named; reverseRoutingPath?: Named[] }) =>
  message.replyTo === undefined ? message.reverseRoutingPath : [message.replyTo];
