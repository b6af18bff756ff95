import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import type { Command } from 'commander';
import type { Property } from '../../client/index.ts';
import { limits } from '../../shared/limits.ts';
import { counted } from '../../shared/words.ts';
import { type CommonOptions, collect, splitPair, wholeNumber, withBroker } from '../context.ts';
import { write } from '../output.ts';
import { render } from './receive.ts';
import { type Fields, sendLines } from './send-lines.ts';
import { readList } from './targets.ts';

interface SendOptions extends CommonOptions, Omit<Fields, 'properties'> {
  file?: string;
  lines?: boolean;
  waitMs?: number;
  property?: string[];
  idempotencyKey?: string;
  targetClient?: 'JMS' | 'MQ';
}

/** `NAME=VALUE`, or `NAME:TYPE=VALUE`. A value such as 007 stays text. */
function readProperty(pair: string): [string, Property] {
  const [target, value] = splitPair(pair);
  const [, name, type] =
    /^(.+):(boolean|byte|short|int|long|float|double|string|bytes)$/i.exec(target) ?? [];
  if (name && type) return [name, { type, value } as Property];
  if (value === 'true' || value === 'false') return [target, value === 'true'];
  if (!/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(value)) return [target, value];
  if (String(Number(value)) === value && Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER)
    return [target, Number(value)];
  return [target, { type: /[.e]/i.test(value) ? 'double' : 'long', value }];
}

async function readWhole(input: Readable): Promise<string | Buffer> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const part of input) {
    parts.push(part);
    length += part.length;
    if (length > limits.bodyBytes)
      throw new Error(
        `A body is at most ${limits.bodyBytes} bytes. To send each line, add --lines.`,
      );
  }
  const bytes = Buffer.concat(parts);
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

const messageCommand = (program: Command, name: string, description: string) =>
  program
    .command(name)
    .description(description)
    .argument('<destination>', 'a queue, a topic space or an alias')
    .argument('[body]')
    .option('--file <path>', 'send this file, byte for byte')
    .option('-p, --property <name[:type]=value>', 'a property; may be repeated', collect)
    .option('--topic <topic>', 'on a topic space, what it is about')
    .option('--retain', 'also keep it for later subscriptions to that topic')
    .option('--priority <0-9>', '9 is first', wholeNumber)
    .option('--reliability <level>', 'such as EXPRESS_NONPERSISTENT')
    .option('--time-to-live-ms <ms>', 'expire after this long', wholeNumber)
    .option('--delay-ms <ms>', 'deliver after this long', wholeNumber)
    .option('--correlation-id <id>')
    .option('--group-id <id>', 'the order group')
    .option('--type <type>', 'JMSType')
    .option('--content-type <type>')
    .option('--format <name>', "MQ's format; MQHRF2 if the body starts with that header")
    .option('--target-client <MQ>', 'strip the properties for good')
    .option('--trace <on|body>', 'trace this message wherever it goes')
    .option('--traceparent <context>', 'W3C trace context')
    .option('--reply-to <queue>')
    .option('--forward-routing-path <names>', 'where it goes on to; commas between them', (text) =>
      readList('--forward-routing-path', text),
    )
    .option('--reverse-routing-path <names>', 'the way back, from its end', (text) =>
      readList('--reverse-routing-path', text),
    )
    .option('--idempotency-key <key>', 'makes it safe to repeat the command');

function readMessage(text: string | undefined, options: SendOptions) {
  const {
    file,
    lines,
    waitMs,
    property,
    idempotencyKey,
    targetClient,
    url,
    bus,
    engine,
    data,
    json,
    ...headers
  } = options;
  if (text !== undefined && (file || lines))
    throw new Error('Give a body, or --file or --lines, but not both.');
  const fields = {
    ...headers,
    properties: property && Object.fromEntries(property.map(readProperty)),
  };
  const input = () => (file ? createReadStream(file) : process.stdin);
  return {
    fields,
    input,
    whole: async () => ({ ...fields, body: text ?? (await readWhole(input())) }),
  };
}

export function addSend(program: Command): void {
  const command = messageCommand(
    program,
    'send',
    'send a message: the argument, a file or the standard input',
  ).option('--lines', 'send each line that is not blank as a message');
  withBroker(
    command,
    async ({ busway, print }, name: string, text: string | undefined, options: SendOptions) => {
      const { fields, input, whole } = readMessage(text, options);
      const { lines, idempotencyKey, targetClient } = options;
      const queue = busway.queue(name);
      const note = (discarded: number) => (discarded > 0 ? ` (${discarded} discarded)` : '');
      if (lines) {
        const total = await sendLines(queue, input(), fields, { idempotencyKey, targetClient });
        return print(
          total,
          () => `Sent ${counted(total.count, 'message')}${note(total.discarded)}.\n`,
        );
      }
      const sent = await queue.send(await whole(), { idempotencyKey, targetClient });
      return print(sent, () => `${sent.id}${note(sent.discarded)}\n`);
    },
  );
}

export function addRequest(program: Command): void {
  const command = messageCommand(program, 'request', 'send a message, and print its reply').option(
    '--wait-ms <ms>',
    'wait this long for the reply (default: 30000)',
    wholeNumber,
  );
  withBroker(
    command,
    async (context, name: string, text: string | undefined, options: SendOptions) => {
      const { waitMs, idempotencyKey, targetClient } = options;
      const message = await readMessage(text, options).whole();
      const reply = await context.busway
        .queue(name)
        .request(message, { waitMs, idempotencyKey, targetClient });
      await write(render(reply, context, { ack: true }));
    },
  );
}
