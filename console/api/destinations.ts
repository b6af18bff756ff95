import type { AliasView, DestinationView } from '../../shared/api/schemas/destinations.ts';
import { SYSTEM_EXCEPTIONS } from '../../shared/api/values/names.ts';

export type Destination = DestinationView | AliasView;
export type DestinationName = string | { bus: string; destination: string };

export const isAlias = (destination: Destination): destination is AliasView =>
  destination.type === 'alias' || destination.type === 'foreign';

/** A link's queue, or an engine's exception destination. */
export const isBrokersOwn = (source: { type?: string; name: string }) =>
  source.type === 'link' || source.name.startsWith(SYSTEM_EXCEPTIONS);

export const nameText = (name: DestinationName) =>
  typeof name === 'string' ? name : `${name.destination} on ${name.bus}`;
