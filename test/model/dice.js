/** Seeded chance (mulberry32). A program draws thousands of times, which is too often for a hash. */
export function quickDice(seed) {
  let state = seed;
  function random() {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), 1 | state);
    bits = (bits + Math.imul(bits ^ (bits >>> 7), 61 | bits)) ^ bits;
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }
  const below = (limit) => Math.floor(random() * limit);
  return {
    random,
    below,
    chance: (odds) => random() < odds,
    pick: (list) => list[below(list.length)],
  };
}
