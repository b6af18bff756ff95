// The API's paths that more than one part of the client needs.
import { nameToPath } from '../../shared/validation/path-names.ts';

export const API = '/v1';

/** Its name is the last segment of its path, and the field of its list. */
export type Collection =
  | 'buses'
  | 'users'
  | 'destinations'
  | 'subscriptions'
  | 'engines'
  | 'policies'
  | 'transports'
  | 'bridges'
  | 'channels'
  | 'mediations'
  | 'links'
  | 'grants';

/** A queue or, with `subscription`, a subscription of a topic space. */
export interface Origin {
  destination: string;
  subscription?: string;
}

export const memberPath = (parent: string, collection: Collection, name: string) =>
  `${parent}/${collection}/${nameToPath(name)}`;

export function sourcePath(busPath: string, { destination, subscription }: Origin): string {
  const path = memberPath(busPath, 'destinations', destination);
  return subscription === undefined ? path : memberPath(path, 'subscriptions', subscription);
}

export const messagesPath = (parent: string) => `${parent}/messages`;
