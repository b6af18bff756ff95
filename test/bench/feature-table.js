import { features } from './features.js';
import { median, millisecondsOf, rounded } from './figures.js';
import { interfaces } from './interfaces.js';
import { withBusway } from './server.js';

const rateOf = (feature, name, count) =>
  withBusway(async (server) => {
    const via = { name, ...interfaces[name](server) };
    const work = await feature({ ...server, client: interfaces.client(server) }, via, count);
    if (!work) return undefined;
    const ms = await millisecondsOf(async () => {
      const done = await work();
      if (done !== count) throw new Error(`Expected ${count}, but got ${done}.`);
    });
    return (1000 * count) / ms;
  });

/** Prints a table of the features that match, through each interface. Every run has a new server. */
export async function timeFeatures(pattern) {
  const chosen = Object.entries(features).filter(([name]) => pattern.test(`features ${name}`));
  if (chosen.length === 0) return;
  const print = (first, cells) =>
    console.log(first.padEnd(38) + cells.map((cell) => cell.padStart(22)).join(''));
  print('A second: usual size; ten times', Object.keys(interfaces));
  for (const [row, [feature, usual = 10_000]] of chosen) {
    const cells = [];
    for (const name of Object.keys(interfaces)) {
      const medians = [];
      for (const [count, runs] of [
        [usual, 3],
        [10 * usual, 1],
      ]) {
        const rates = [];
        for (let run = 0; run < runs; run++) rates.push(await rateOf(feature, name, count));
        if (rates[0]) medians.push(rounded(median(rates)));
      }
      cells.push(medians.join('; '));
    }
    print(row, cells);
  }
}
