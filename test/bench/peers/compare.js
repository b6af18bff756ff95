import { existsSync } from 'node:fs';
import { ACTIVEMQ, startActiveMq } from './activemq.js';
import { RABBITMQ, startRabbitMq } from './rabbitmq.js';

/** Busway's rows, and the same load on a peer. */
export const comparedLoads = {
  'HTTP, 4 producers, batches of 100': { producers: 4, size: 100 },
  'Client, 1,000 concurrent single sends': { producers: 1000, size: 1, connections: 4 },
  'HTTP, 16 producers, one message a request': { producers: 16, size: 1, isAlsoOverHttp: true },
};

/** Yields each peer's figures for each of those rows, and then for its launch. */
export async function* peerFigures(repeat) {
  if (![RABBITMQ, ACTIVEMQ].every(existsSync))
    throw new Error("Install Debian's rabbitmq-server and activemq.");
  for (const [name, start] of [
    ['RabbitMQ', startRabbitMq],
    ['ActiveMQ', startActiveMq],
  ]) {
    const peer = await start();
    try {
      for (const [row, load] of Object.entries(comparedLoads)) {
        for (const [variant, measure] of Object.entries({
          ...peer.native,
          ...(load.isAlsoOverHttp && peer.http),
        })) {
          // Their compilers need a run to warm up.
          await measure(load);
          yield {
            row,
            peer: variant,
            unit: 'a second',
            figures: await repeat(() => measure(load)),
          };
        }
      }
    } finally {
      await peer.stop();
    }
    yield { row: 'Launch to first message', peer: name, unit: 'ms', figures: [peer.ms] };
    yield { row: 'Memory when idle', peer: name, unit: 'MB', figures: [peer.megabytes] };
  }
}
