import { mqDecoder } from '../../shared/messaging/mq/unpack.ts';
import { send } from '../../shared/messaging/produce/send.ts';
import { PAYLOAD_SHARDS, payloadShard } from '../../shared/storage/payloads.ts';
import { orders } from './random.js';

/** Sends `requests` requests of `size` orders each, past HTTP, to build a backlog quickly. */
export async function fill(broker, destination, requests, { size = 1, ...fields } = {}) {
  const nextOrder = orders(destination);
  const pool = Array.from({ length: 500 }, () => ({ body: nextOrder(), ...fields }));
  const batchAt = (index) =>
    Array.from({ length: size }, (_, slot) => pool[(index + slot) % pool.length]);
  const together = Math.ceil(2000 / size);
  for (let sent = 0; sent < requests; sent += together) {
    const sends = Array.from({ length: Math.min(together, requests - sent) }, (_, index) =>
      send(
        broker,
        { user: 'admin' },
        { bus: 'default', destination },
        { messages: batchAt(sent + index) },
        { decoder: mqDecoder },
      ),
    );
    await Promise.all(sends);
  }
}

/** The ids of the payloads in the store and, if asked, of the lists of copies that share them. */
export async function storedPayloads({ store }, { lists = false } = {}) {
  const shards = Array.from({ length: PAYLOAD_SHARDS }, (_, shard) =>
    store.scan({ pk: payloadShard(shard), limit: 1000 }),
  );
  return (await Promise.all(shards))
    .flat()
    .map(({ sk }) => sk)
    .filter((id) => lists || !id.includes('#'));
}
