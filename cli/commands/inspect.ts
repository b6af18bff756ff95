import { type Command, Option } from 'commander';
import type { BrowsedMessage, BulkOptions, Stats } from '../../client/index.ts';
import type { DiagnosisQuery } from '../../shared/api/schemas/diagnosis.ts';
import { limits } from '../../shared/limits.ts';
import { type Context, collect, sourceCommand, wholeNumber, withBroker } from '../context.ts';
import { bodyText, jsonLine, shown, table, write } from '../output.ts';
import { withProgress } from '../progress.ts';
import {
  type PropertyOptions,
  presentationIn,
  withFilter,
  withPropertyOptions,
} from './message-options.ts';

export const withCriteria = (command: Command) =>
  withFilter(command).option(
    '--mediation-point <name@engine>',
    'what waits on this mediation point',
  );

export const criteriaIn = ({
  selector,
  correlationId,
  queuePoint,
  mediationPoint,
}: BulkOptions) => ({
  selector,
  correlationId,
  queuePoint,
  mediationPoint,
});

interface ExceptionsOption {
  exceptions?: boolean;
}

const withExceptions = (command: Command) =>
  command.addOption(
    new Option('--exceptions', "the queue's own dead letters instead, wherever they are").conflicts(
      ['queuePoint', 'mediationPoint'],
    ),
  );

const subjectOf = ({ source }: Context, name: string, { exceptions }: ExceptionsOption) =>
  exceptions ? source(name).exceptions : source(name);

function summary({
  id,
  state,
  priority,
  deliveryCount,
  body,
  bodyBase64,
  exception,
}: BrowsedMessage): string {
  const text = bodyText({ body, bodyBase64 });
  const start = shown(text.length > 60 ? `${text.slice(0, 59).toWellFormed()}…` : text);
  const cause = exception
    ? `\n  from ${shown(exception.destination)}: ${shown(exception.detail)}`
    : '';
  return `${id}  ${state.padEnd(8)}  priority ${priority}  delivery ${deliveryCount}  ${start}${cause}\n`;
}

async function browse(
  context: Context,
  name: string,
  options: BulkOptions & ExceptionsOption & PropertyOptions & { max?: number },
) {
  const { max = Number.POSITIVE_INFINITY } = options;
  const limit = Math.min(max, limits.batchMessages);
  let count = 0;
  let text = '';
  for await (const message of subjectOf(context, name, options).browse({
    ...criteriaIn(options),
    ...presentationIn(options),
    limit,
  })) {
    text += context.json ? jsonLine(message) : summary(message);
    if (++count === max) break;
    if (text.length < 16_384) continue;
    await write(text);
    text = '';
  }
  await write(text);
}

function describeStats({
  points,
  mediationPoints = [],
  discarded,
  estimated,
  countedAt,
  counting,
  ...figures
}: Stats): string {
  const discards = Object.entries(discarded).map(([reason, count]) => [
    `discarded: ${reason}`,
    count,
  ]);
  const caveat = counting
    ? 'The count is still under way, so these are too low.\n'
    : `Estimated: counted at ${countedAt}.\n`;
  const depths = [
    ...(points.length > 1 ? points : []).map(({ name, depth }) => [`point ${name}`, depth]),
    ...mediationPoints.map(({ name, depth }) => [`mediation point ${name}`, depth]),
  ];
  return table([...Object.entries(figures), ...depths, ...discards]) + (estimated ? caveat : '');
}

function addBulk(
  program: Command,
  verb: 'purge' | 'redrive',
  description: string,
  done: string,
): void {
  const command = withExceptions(withCriteria(sourceCommand(program, verb, description)))
    .option('--id <id>', 'only this message; may be repeated', collect)
    .option('--dry-run', 'count, and change nothing');
  withBroker(
    command,
    async (context, name: string, options: BulkOptions & ExceptionsOption & { id?: string[] }) => {
      const { id: ids, dryRun } = options;
      const queue = subjectOf(context, name, options);
      const measure = async () => ('count' in queue ? queue.count() : (await queue.stats()).depth);
      const depth = process.stderr.isTTY ? await measure() : 0;
      const result = await withProgress('examined', (update) =>
        queue[verb]({
          ...criteriaIn(options),
          ids,
          dryRun,
          onProgress: ({ examined }) => update(examined, depth),
        }),
      );
      const skipped = result.skipped.map(
        ({ reason, count }) => `Skipped ${count}: ${shown(reason)}\n`,
      );
      await context.print(
        result,
        () =>
          `${dryRun ? `Would ${verb}` : done} ${result.count} of ${result.examined}.\n${skipped.join('')}`,
      );
    },
  );
}

export function addInspectCommands(program: Command): void {
  const browsing = sourceCommand(program, 'browse', 'list messages without taking them');
  withBroker(
    withPropertyOptions(withExceptions(withCriteria(browsing))).option(
      '--max <count>',
      'stop after this many',
      wholeNumber,
    ),
    browse,
  );

  withBroker(
    withExceptions(sourceCommand(program, 'stats', 'count what a queue holds')),
    async ({ source, print }, name: string, { exceptions }: ExceptionsOption) => {
      if (exceptions) {
        const count = await source(name).exceptions.count();
        return print({ count }, () => table([['dead letters', count]]));
      }
      const stats = await source(name).stats();
      await print(stats, () => describeStats(stats));
    },
  );

  withBroker(
    sourceCommand(program, 'diagnose', 'say why messages are not moving, and what to do')
      .option('-s, --selector <selector>', "a consumer's selector")
      .option('--id <id>', 'a message that it should match'),
    async ({ source, print }, name: string, { selector, id }: DiagnosisQuery) => {
      const diagnosis = await source(name).diagnose({ selector, id });
      const lines = diagnosis.findings.map(
        ({ severity, summary, remedy }) =>
          `${severity.padEnd(9)}${shown(summary)}\n${' '.repeat(9)}${shown(remedy)}\n`,
      );
      await print(diagnosis, () => lines.join('') || 'Nothing is in the way.\n');
    },
  );

  withBroker(
    program
      .command('clear-retained')
      .description('forget what a topic has retained')
      .argument('<topic-space>')
      .argument('<topic>'),
    async ({ busway, print }, name: string, topic: string) => {
      const result = await busway.topicSpace(name).clearRetained(topic);
      await print(result, () => `Cleared ${result.count}.\n`);
    },
  );

  addBulk(program, 'purge', 'discard messages', 'Purged');
  addBulk(
    program,
    'redrive',
    'return messages from an exception destination to their origin',
    'Redrove',
  );
}
