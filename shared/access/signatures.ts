import { createHash, timingSafeEqual } from 'node:crypto';
import type { Destination } from '../catalog/destination.ts';
import { BrokerError, quoted } from '../errors.ts';

// Receipts and cursors carry the broker's own state, so they are signed with a secret of their queue.
// SHAKE is safe with a key as its prefix, and one call yields a tag for every message of a lease.

type Signer = Pick<Destination, 'name' | 'secret'>;

const TAG_BYTES = 9;
const TAG_LENGTH = (TAG_BYTES / 3) * 4;

/** Returns the tag for each number below `count`. A tag does not depend on `count`. */
export function tagsFor(
  { secret }: Signer,
  text: string,
  count: number,
): (index: number) => string {
  const stream = createHash('shake256', { outputLength: count * TAG_BYTES })
    .update(secret + text)
    .digest('base64url');
  return (index) => stream.slice(index * TAG_LENGTH, (index + 1) * TAG_LENGTH);
}

export function sameTags(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}

export function signCursor(destination: Signer, purpose: string, state: unknown): string {
  const text = Buffer.from(JSON.stringify(state)).toString('base64url');
  return `${text}.${tagsFor(destination, `${purpose}:${text}`, 1)(0)}`;
}

/** Undefined unless this is what `sealCursor` gave. */
export function verifySigned<T>(
  destination: Signer,
  purpose: string,
  sealed: string,
): T | undefined {
  const [text = '', ...tag] = sealed.split('.');
  const isGenuine = sameTags(tag.join('.'), tagsFor(destination, `${purpose}:${text}`, 1)(0));
  return isGenuine ? JSON.parse(Buffer.from(text, 'base64url').toString()) : undefined;
}

export function openCursor<T>(destination: Signer, purpose: string, cursor: string): T {
  const state = verifySigned<T>(destination, purpose, cursor);
  if (state !== undefined) return state;
  throw new BrokerError(
    'InvalidRequest',
    `cursor: This is not a ${purpose} cursor of ${quoted(destination.name)}. Leave it out to start again.`,
  );
}
