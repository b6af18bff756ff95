import { type Command, Option } from 'commander';
import type { Message } from '../../client/index.ts';
import { limits } from '../../shared/limits.ts';
import type { Presentation } from '../../shared/mq/schemas.ts';
import { reversePathOf } from '../../shared/routing/paths.ts';
import { type Context, sourceCommand, wholeNumber, withBroker } from '../context.ts';
import { bodyText, jsonLine, printable, write } from '../output.ts';

export interface PropertyOptions {
  propertyMode?: Presentation['propertyMode'];
  handle?: boolean;
}

interface ReceiveOptions extends PropertyOptions {
  max?: number;
  waitMs?: number;
  leaseMs?: number;
  selector?: string;
  correlationId?: string;
  queuePoint?: string;
  reply?: string;
  consumer?: string;
  follow?: boolean;
  raw?: boolean;
  ack: boolean;
  nack?: boolean | string;
}

/** An interrupt waits for the poll under way, so that nothing it takes is left to lapse. */
const POLL_MS = 2000;

export const withPropertyOptions = (command: Command) =>
  command
    .option('--property-mode <mode>', 'asQueue, inHandle, forceRfh2, none or compatibility')
    .option(
      '--no-handle',
      "take properties only as the queue's propertyControl gives them: in a header",
    );

export const presentationIn = ({ propertyMode, handle }: PropertyOptions) => ({
  propertyMode,
  messageHandle: handle,
});

export function withFilter(command: Command): Command {
  return command
    .option('-s, --selector <selector>', 'only messages that match this JMS selector')
    .option('--correlation-id <id>', 'only messages with this correlation id')
    .option('--queue-point <name@engine>', 'only this queue point');
}

/** A terminal gets text that cannot drive it. A pipe or a file gets the body as it is. */
export function render(
  message: Message,
  { json }: Context,
  { raw, ack, nack }: ReceiveOptions,
): Buffer {
  if (raw && !process.stdout.isTTY) return message.bytes();
  if (json) return Buffer.from(jsonLine(message));
  const receipt = ack || nack !== undefined ? '' : `\nreceipt ${message.receipt}`;
  if (!process.stdout.isTTY) return Buffer.concat([message.bytes(), Buffer.from(`${receipt}\n`)]);
  const text = bodyText(message).split(/\r?\n/).map(printable).join('\n');
  return Buffer.from(`${text}${receipt}\n`);
}

async function receive(context: Context, name: string, options: ReceiveOptions): Promise<void> {
  const { max, waitMs, leaseMs, selector, correlationId, queuePoint, reply, follow, ack, nack } =
    options;
  // The reason may be empty, as from a shell variable that is not set.
  const fails = nack !== undefined;
  // The client detaches its own consumer on closing, which would end leases that must outlive it.
  const keeps = !ack && !fails;
  const consumer = options.consumer ?? (keeps ? 'command-line' : undefined);
  const request = {
    leaseMs,
    selector,
    correlationId,
    queuePoint,
    consumer,
    ...presentationIn(options),
  };
  const queue = context.source(name);
  const reason = (typeof nack === 'string' && nack) || undefined;

  async function print(messages: Message[]): Promise<void> {
    try {
      await write(Buffer.concat(messages.map((message) => render(message, context, options))));
    } catch (error) {
      await Promise.allSettled(messages.map((message) => message.release()));
      throw error;
    }
  }

  async function settle(messages: Message[]): Promise<void> {
    if (reply === undefined) {
      await Promise.all(messages.map((one) => (fails ? one.nack({ reason }) : one.acknowledge())));
      return;
    }
    // Each reply is a request of its own, and strict order refuses one that overtakes another.
    for (const message of messages) {
      if (reversePathOf(message)?.length) await message.reply(reply, { acknowledge: true });
      else await message.acknowledge();
    }
  }

  async function handle(messages: Message[]): Promise<void> {
    // A slow reader, or a long run of replies, must not cost the lease.
    const holdMs = leaseMs ?? 30_000;
    const renew = () => void Promise.allSettled(messages.map((message) => message.extend(holdMs)));
    const renewal = setInterval(renew, Math.min(holdMs / 3, 5000));
    try {
      await print(messages);
      if (!keeps) await settle(messages);
    } finally {
      clearInterval(renewal);
    }
  }

  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  let left = max ?? (follow ? Number.POSITIVE_INFINITY : 1);
  let deadline = follow ? Number.POSITIVE_INFINITY : Date.now() + (waitMs ?? 0);
  while (left > 0 && !stop.signal.aborted) {
    const slice = Math.max(0, Math.min(POLL_MS, deadline - Date.now()));
    const messages = await queue.receive({
      ...request,
      // A reader may stop at any line, and what is in the pipe by then has been acknowledged.
      max: Math.min(left, follow ? 1 : limits.batchMessages),
      waitMs: slice,
    });
    await handle(messages);
    left -= messages.length;
    if (messages.length === 0 && Date.now() >= deadline) break;
    // A nacked message comes straight back, and must not be failed twice by one command.
    if (messages.length > 0 && fails) break;
    if (messages.length > 0 && !follow) deadline = 0;
  }
}

export function addReceive(program: Command): void {
  const command = sourceCommand(
    program,
    'receive',
    'print messages, and acknowledge each once it is written',
  )
    .option('--max <count>', 'the most to receive (default: 1)', wholeNumber)
    .option('--wait-ms <ms>', 'wait this long for the first', wholeNumber)
    .option('-f, --follow', 'keep receiving until interrupted')
    .option('--raw', 'print bodies byte for byte, with nothing between them')
    .option('--no-ack', 'leave them leased, and print their receipts')
    .addOption(new Option('--nack [reason]', 'count a failed delivery instead').conflicts('follow'))
    .addOption(
      new Option('--reply <body>', 'answer each that has a reply address').conflicts([
        'nack',
        'ack',
      ]),
    )
    .option('--lease-ms <ms>', 'how long the lease lasts', wholeNumber)
    .option('--consumer <id>', 'stay attached to an exclusive queue under this name');
  withBroker(withPropertyOptions(withFilter(command)), receive);
}
