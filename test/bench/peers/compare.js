import { existsSync } from 'node:fs';
import { inRounds, ratio, report } from '../figures.js';
import { ACTIVEMQ, startActiveMq } from './activemq.js';
import { launchBusway } from './busway.js';
import { RABBITMQ, startRabbitMq } from './rabbitmq.js';

const LAUNCHES = 3;
const ROUNDS = 7;

const starts = { Busway: launchBusway, RabbitMQ: startRabbitMq, ActiveMQ: startActiveMq };

const loads = {
  '4 producers, batches of 100': { producers: 4, size: 100 },
  '1,000 concurrent single sends': { producers: 1000, size: 1, connections: 4, isByClient: true },
  '16 producers, one message a request': { producers: 16, size: 1, isAlsoOverHttp: true },
};

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

function compare(row, unit, figures) {
  for (const [name, own] of Object.entries(figures)) {
    const remark = name === 'Busway' ? '' : `Busway: ${ratio(figures.Busway, own)} times that`;
    report(`${row}: ${name}`, unit, own, remark);
  }
}

async function compareLaunches() {
  const once = (start) => async () => {
    const broker = await start();
    await broker.stop();
    return broker;
  };
  const launches = await inRounds(LAUNCHES, mapValues(starts, once));
  const of = (figure) => mapValues(launches, (all) => all.map((one) => one[figure]));
  compare('Launch to first message', 'ms', of('ms'));
  compare('Memory when idle', 'MB', of('megabytes'));
}

export async function compareWithPeers() {
  if (![RABBITMQ, ACTIVEMQ].every(existsSync))
    throw new Error("Install Debian's rabbitmq-server and activemq.");
  await compareLaunches();
  const brokers = [];
  try {
    for (const start of Object.values(starts)) brokers.push(await start());
    for (const [row, load] of Object.entries(loads)) {
      const variants = brokers.flatMap(({ native, http }) => [native, load.isAlsoOverHttp && http]);
      const measures = mapValues(Object.assign({}, ...variants), (measure) => () => measure(load));
      // Their compilers need a round to warm up.
      await inRounds(1, measures);
      compare(row, 'a second', await inRounds(ROUNDS, measures));
    }
  } finally {
    for (const broker of brokers) await broker.stop();
  }
}
