import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { counted } from '../../shared/words.ts';
import { wholeNumber, withBroker } from '../context.ts';
import { bodyText, printable } from '../output.ts';

/** Commands for channels and transports. */
export function addExchangeCommands(program: Command): void {
  const listen = program
    .command('listen')
    .description('print what is published on a channel from now on')
    .argument('<channel>')
    .option('-s, --selector <selector>', 'only messages that match this JMS selector')
    .option('--max <count>', 'stop after this many', wholeNumber);
  withBroker(
    listen,
    async (
      { busway, print },
      name: string,
      { selector, max }: { selector?: string; max?: number },
    ) => {
      const onMissed = (count: number) =>
        process.stderr.write(`busway: Missed ${counted(count, 'message')}.\n`);
      let count = 0;
      for await (const message of busway.channel(name).listen({ selector, onMissed })) {
        await print(message, () => `${printable(bodyText(message))}\n`);
        if (++count === max) break;
      }
    },
  );

  const sendEvents = program
    .command('send-events')
    .description('import CloudEvents, as JSON, through a transport')
    .argument('<transport>')
    .argument('[file]', 'default: the standard input');
  withBroker(sendEvents, async ({ busway, print }, transport: string, file: string | undefined) => {
    const answer = await busway.importEvents(
      transport,
      await buffer(file ? createReadStream(file) : process.stdin),
    );
    await print(answer, () => `Imported ${counted(answer.imported, 'event')}.\n`);
  });
}
