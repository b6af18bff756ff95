import { type Command, InvalidArgumentError, Option } from 'commander';
import type { BuswayError } from '../../client/admin/error.ts';
import { isTransient } from '../../client/failures.ts';
import type { Message } from '../../client/index.ts';
import { Leases, type Received } from '../../client/leases.ts';
import { limits } from '../../shared/limits.ts';
import { type Context, sourceCommand, wholeNumber, withBroker } from '../context.ts';
import { bodyText, complain, jsonLine, printable, write, writesToPipe } from '../output.ts';
import {
  type PropertyOptions,
  presentationIn,
  withFilter,
  withPropertyOptions,
} from './message-options.ts';
import { answer, execFor } from './receive-work.ts';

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
  autoAck?: boolean;
  exec?: string;
  nack?: boolean | string;
}

/** An interrupt waits for the poll under way, so that nothing it takes is left to lapse. */
const POLL_MS = 2000;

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

/** A write to a pipe succeeds whether or not its reader ever gets that far. */
function checkPipe({ ack, autoAck, nack, reply, exec }: ReceiveOptions): void {
  if (!ack || autoAck || [nack, reply, exec].some((way) => way !== undefined)) return;
  if (!writesToPipe()) return;
  throw new Error(
    'Messages that the reader of this pipe does not get to would be lost. Use --exec COMMAND to acknowledge each when ' +
      'that succeeds, --no-ack to settle them yourself, or --auto-ack to acknowledge each once it is written.',
  );
}

const release = (messages: Message[]) =>
  Promise.allSettled(messages.map((message) => message.release()));

function unlessLost(error: BuswayError): void {
  if (error.code !== 'LeaseLost') throw error;
}

async function receive(context: Context, name: string, options: ReceiveOptions): Promise<void> {
  const { max, waitMs, leaseMs, selector, correlationId, queuePoint, follow } = options;
  const { ack, nack, reply, exec } = options;
  let left = max ?? (follow ? Number.POSITIVE_INFINITY : 1);
  if (left > 1) checkPipe(options);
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
  const source = context.source(name);
  const reason = (typeof nack === 'string' && nack) || undefined;

  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());

  async function execute(message: Message, command: string): Promise<string | undefined> {
    const input = context.json ? Buffer.from(jsonLine(message)) : message.bytes();
    const failure = await execFor(command, message, input, stop.signal);
    if (!failure) await message.acknowledge();
    return failure;
  }

  /** Returns whether a message has failed. */
  async function settle(messages: Message[]): Promise<boolean> {
    const work =
      exec === undefined
        ? reply !== undefined && ((message: Message) => answer(message, reply))
        : (message: Message) => execute(message, exec);
    if (!work) {
      await Promise.all(messages.map((one) => (fails ? one.nack({ reason }) : one.acknowledge())));
      return fails;
    }
    // One at a time, since strict order refuses an acknowledgement that overtakes another.
    for (const [index, message] of messages.entries()) {
      const failure = await work(message);
      if (!failure) continue;
      if (!follow) process.exitCode = 1;
      complain(`${message.id}: ${failure}`, context.json);
      await message.nack({ reason: failure }).catch(unlessLost);
      await release(messages.slice(index + 1));
      return true;
    }
    return false;
  }

  async function handle(received: Received): Promise<boolean> {
    const { messages } = received;
    // A slow reader or command, or a long run of replies, must not cost the lease.
    const leases = new Leases(leaseMs, Number.POSITIVE_INFINITY);
    leases.add(received);
    try {
      if (exec === undefined)
        await write(Buffer.concat(messages.map((message) => render(message, context, options))));
      return !keeps && (await settle(messages));
    } catch (error) {
      if (!isTransient(error)) await release(messages);
      throw error;
    } finally {
      leases.stop();
    }
  }

  let deadline = follow ? Number.POSITIVE_INFINITY : Date.now() + (waitMs ?? 0);
  while (left > 0 && !stop.signal.aborted) {
    const slice = Math.max(0, Math.min(POLL_MS, deadline - Date.now()));
    const received = await source.receiveAnswer({
      ...request,
      // A reader may stop at any line, and what is in the pipe by then has been acknowledged.
      max: Math.min(left, follow || exec ? 1 : limits.batchMessages),
      waitMs: slice,
    });
    const { messages } = received;
    const hasNacked = await handle(received);
    left -= messages.length;
    if (messages.length === 0 && Date.now() >= deadline) break;
    // A nacked message comes straight back, and must not be failed twice by one command.
    if (messages.length > 0 && hasNacked && !follow) break;
    if (messages.length > 0 && !follow) deadline = 0;
  }
}

/** A shell succeeds at an empty command, which would acknowledge every message. */
function shellCommand(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Expected a command.');
  return text;
}

export function addReceive(program: Command): void {
  const command = sourceCommand(
    program,
    'receive',
    'print messages or run a command for each, and acknowledge them',
  )
    .option('--max <count>', 'the most to receive (default: 1)', wholeNumber)
    .option('--wait-ms <ms>', 'wait this long for the first', wholeNumber)
    .option('-f, --follow', 'keep receiving until interrupted')
    .option('--raw', 'print bodies byte for byte, with nothing between them')
    .addOption(
      new Option(
        '--exec <command>',
        'give each to this command as its input, and acknowledge it if that succeeds',
      )
        .argParser(shellCommand)
        .conflicts(['ack', 'autoAck', 'nack', 'reply']),
    )
    .addOption(
      new Option('--auto-ack', 'acknowledge each once it is written, even into a pipe').conflicts([
        'ack',
        'nack',
      ]),
    )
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
