import { inRounds, millisecondsOf, report } from './figures.js';
import { interfaces } from './interfaces.js';
import { withBusway } from './server.js';

const RECEIVES = 100;

export const timeDeepBacklog = () =>
  withBusway(async (server) => {
    const measures = {};
    for (const depth of [1000, 1_000_000]) {
      const queue = server.busway.queue(`deep${depth}`);
      await queue.create();
      await interfaces.client(server).send({ name: queue.name }, depth, {});
      async function receiveSome() {
        for (let count = 0; count < RECEIVES; count++) await queue.receive({ autoAck: true });
      }
      measures[`One receive behind ${depth.toLocaleString('en')}`] = async () =>
        (await millisecondsOf(receiveSome)) / RECEIVES;
    }
    for (const [name, figures] of Object.entries(await inRounds(7, measures)))
      report(name, 'ms', figures);
    report(
      'Memory with 1,000,000 waiting',
      'MB',
      [server.megabytes()],
      `At its peak: ${Math.round(server.megabytes('VmHWM'))}`,
    );
  });
