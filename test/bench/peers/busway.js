import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { openConnection } from '../http.js';
import { CONSUMERS, endToEnd, order, times } from '../load.js';
import { startBusway } from '../server.js';

async function overHttp({ url, apiKey }, queue, { producers, size }) {
  const path = `/v1/buses/default/destinations/${queue.name}`;
  const connections = await times(producers + CONSUMERS, () =>
    openConnection(url, `Bearer ${apiKey}`),
  );
  const idle = connections.slice(producers);
  async function produce(index) {
    const messages = Array.from({ length: size }, () => ({ body: order() }));
    return (await connections[index].post(`${path}/messages`, { messages })).messages.length;
  }
  async function consume(isDone, count) {
    const connection = idle.pop();
    for (let ack = []; !isDone(); ) {
      const waitMs = ack.length > 0 ? 0 : 100;
      const { messages } = await connection.post(`${path}/receive`, { max: 500, waitMs, ack });
      count(ack.length);
      ack = messages.map(({ receipt }) => receipt);
    }
  }
  const rate = await endToEnd(producers, produce, CONSUMERS, consume);
  for (const { close } of connections) close();
  return rate;
}

function withClient(queue, { producers }) {
  async function consume(isDone, count) {
    while (!isDone()) {
      const messages = await queue.receive({ max: 500, waitMs: 100 });
      await Promise.all(messages.map((message) => message.acknowledge()));
      count(messages.length);
    }
  }
  return endToEnd(producers, () => queue.send(order()).then(() => 1), CONSUMERS, consume);
}

/** Started and measured as the peers are. */
export async function launchBusway() {
  const startedAt = performance.now();
  const server = await startBusway();
  async function newQueue() {
    const queue = server.busway.queue(randomUUID());
    await queue.create();
    return queue;
  }
  const first = await newQueue();
  await first.send(order());
  await first.receive({ autoAck: true });
  const ms = performance.now() - startedAt;
  await setTimeout(2000);
  const Busway = async (load) =>
    load.isByClient ? withClient(await newQueue(), load) : overHttp(server, await newQueue(), load);
  return { ms, megabytes: server.megabytes(), native: { Busway }, stop: server.stop };
}
