import { type Command, InvalidArgumentError } from 'commander';
import { limits } from '../../shared/limits.ts';
import { wholeNumber } from '../context.ts';
import type { Workload } from '../cost/measure.ts';
import { jsonLine, table, write } from '../output.ts';

const between = (least: number, most: number) => (text: string) => {
  const number = wholeNumber(text);
  if (number < least || number > most)
    throw new InvalidArgumentError(`Expected ${least} to ${most}.`);
  return number;
};

function rateIn(text: string): number {
  if (!/^\d{1,9}(\.\d+)?$/.test(text))
    throw new InvalidArgumentError('Expected a number, such as 0.5 or 200.');
  return Number(text);
}

const rounded = (number: number) => number.toLocaleString('en', { maximumSignificantDigits: 3 });
const dollars = (amount: number) =>
  amount.toLocaleString('en', { style: 'currency', currency: 'USD' });

async function cost({ json, ...workload }: Workload & { json?: boolean }): Promise<void> {
  const { size, batch, fanOut } = workload;
  if (size * batch * Math.max(1, fanOut) > 64 * 2 ** 20)
    throw new Error('Size times batch times fan-out can be at most 64 MiB.');
  const { estimate, ASSUMED_MS } = await import('../cost/estimate.ts');
  const result = await estimate(workload);
  if (json) return write(jsonLine(result));
  const peers = result.peers.map(({ name, monthly, perMillion, cheaper, rate }) => [
    name,
    dollars(monthly),
    perMillion ? `$${rounded(perMillion)}` : '',
    rate === undefined ? cheaper : `${cheaper} ${rounded(rate)} a second`,
  ]);
  const parts = Object.entries(result.parts).map(([name, amount]) => [
    `  ${name}`,
    dollars(amount),
    '',
    '',
  ]);
  await write(
    `${rounded(result.messages / 1e6)} million messages a month\n\n` +
      table(
        [
          ['Busway', dollars(result.monthly), `$${rounded(result.perMillion)}`, ''],
          ...parts,
          ...peers,
        ],
        ['', 'A month', 'A million more', 'Busway is cheaper'],
      ) +
      `\nComputed from a meter and the list prices of ${result.pricesAsOf} in us-east-1, and not from a bill.\n` +
      `Lambda's time is assumed: ${ASSUMED_MS.invocation} ms, and ${ASSUMED_MS.call} ms for each call to AWS. Storage and data transfer are left out.\n` +
      `The dashboard, alarms and metrics add ${dollars(result.monitoring)} a month.\n`,
  );
}

export function addCost(program: Command): void {
  program
    .command('cost')
    .description('price a workload on AWS, beside SQS and Amazon MQ')
    .option('--rate <number>', 'messages a second, on average', rateIn, 10)
    .option('--size <bytes>', 'of each body', between(1, limits.bodyBytes), 256)
    .option('--batch <count>', 'messages in each request', between(1, limits.batchMessages), 1)
    .option('--fan-out <count>', 'subscriptions, or 0 for a queue', between(0, 200), 0)
    .option('--idle-consumers <count>', 'that wait in a long poll all month', wholeNumber, 0)
    .option('--destinations <count>', 'in the deployment', between(0, 5000), 10)
    .option('--strict', 'in strict order')
    .option('--keyed', 'with idempotency keys, as the client sends')
    .option('--json', 'print JSON')
    .action(cost);
}
