/** The store port on maps. Opening and syncing SQLite would take longer than a program does. */
export function memoryStore({ applied, isAllowed, keyOf }) {
  const partitions = new Map();
  const read = ({ pk, sk }) => partitions.get(pk)?.get(sk);
  function apply(write) {
    const { pk, sk } = keyOf(write);
    const after = applied(write, read({ pk, sk }));
    if (!partitions.has(pk)) partitions.set(pk, new Map());
    if (after) partitions.get(pk).set(sk, after);
    else partitions.get(pk).delete(sk);
    return after;
  }
  return {
    get: async (key) => read(key),
    snapshot: async (keys) => keys.map(read),
    async scan({ pk, from, to, after, reverse, limit }) {
      const isPast = (sk) => !after || (reverse ? sk < after : sk > after);
      const keys = [...(partitions.get(pk)?.keys() ?? [])]
        .filter((sk) => (!from || sk >= from) && (!to || sk <= to) && isPast(sk))
        .sort();
      return (reverse ? keys.reverse() : keys).slice(0, limit).map((sk) => read({ pk, sk }));
    },
    async write(write) {
      const before = read(keyOf(write));
      if (!isAllowed(write, before)) return { ok: false, item: before };
      const after = apply(write);
      return { ok: true, item: 'put' in write ? undefined : (after ?? before) };
    },
    async commit(writes) {
      if (!writes.every((write) => isAllowed(write, read(keyOf(write))))) return false;
      for (const write of writes) apply(write);
      return true;
    },
  };
}
