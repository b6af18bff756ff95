import { createHash } from 'node:crypto';

/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed) {
  let count = 0;
  return () => createHash('sha256').update(`${seed}/${count++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Bytes that do not compress. */
export const noise = (length, seed = '') =>
  createHash('shake128', { outputLength: length }).update(seed).digest();

const CITIES = ['Leeds', 'Lyon', 'Porto', 'Gdansk', 'Turin', 'Ghent', 'Malmo', 'Graz'];
const WORDS =
  'leave with neighbour side door call before noon fragile gift wrap ring twice gate code back office'.split(
    ' ',
  );

/** Makes varied orders of exactly 256 bytes of JSON. */
export function orders(seed) {
  const random = seeded(seed);
  const below = (limit) => Math.floor(random() * limit);
  return () => {
    const order = {
      id: noise(16, String(random())).toString('hex'),
      customer: `C${below(1e7)}`,
      city: CITIES[below(CITIES.length)],
      placedAt: new Date(1.8e12 + below(1e10)).toISOString(),
      lines: [0, 1].map(() => ({
        sku: `SKU-${below(1e5)}`,
        qty: 1 + below(9),
        price: below(1e5) / 100,
      })),
      note: '',
    };
    const note = Array.from({ length: 20 }, () => WORDS[below(WORDS.length)]).join(' ');
    order.note = note.slice(0, 256 - JSON.stringify(order).length);
    return JSON.stringify(order);
  };
}

export function dice(seed) {
  const random = seeded(seed);
  const below = (limit) => Math.floor(random() * limit);
  return { below, chance: (odds) => random() < odds, pick: (list) => list[below(list.length)] };
}
