import { once } from 'node:events';
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { BulkOptions } from '../../client/admin/bulk.ts';
import { isInDoubt } from '../../client/failures.ts';
import type { DumpedMessage } from '../../shared/api/schemas/inspection.ts';
import { limits } from '../../shared/limits.ts';
import { parseJson } from '../../shared/validation/json.ts';
import { counted } from '../../shared/words.ts';
import type { Context } from '../context.ts';
import { sourceCommand, withBroker } from '../context.ts';
import { causeOf, linesOf } from '../lines.ts';
import { jsonLine } from '../output.ts';
import { withProgress } from '../progress.ts';
import { criteriaIn, withCriteria } from './inspect.ts';

/** Escaped, each byte of the largest body may take six. */
const LONGEST_LINE = 7 * limits.bodyBytes;

async function dumpTo(
  { source, print }: Context,
  name: string,
  { out, ...options }: BulkOptions & { out?: string },
) {
  const queue = source(name);
  // This also finds a wrong name before a file is made.
  const { depth } = await queue.stats();
  // An earlier dump may be the only copy of its messages, and this one may be once it is on the disk.
  const file = out ? createWriteStream(out, { flags: 'wx', mode: 0o600, flush: true }) : undefined;
  if (file) await once(file, 'open');
  let count = 0;
  await withProgress('messages', async (update) => {
    async function* text() {
      let lines = '';
      for await (const message of queue.dump(criteriaIn(options))) {
        lines += jsonLine(message);
        count++;
        if (lines.length < 65_536) continue;
        yield lines;
        lines = '';
        if (out || !process.stdout.isTTY) update(count, depth);
      }
      yield lines;
    }
    await pipeline(text, file ?? process.stdout);
  }).catch((error) => {
    if (out) error.message += ` ${out} is incomplete. Delete it, and dump again.`;
    throw error;
  });
  if (out) await print({ count }, () => `Dumped ${counted(count, 'message')}.\n`);
}

async function loadFrom(
  { source, print }: Context,
  name: string,
  file: string | undefined,
  { idempotencyKey }: { idempotencyKey?: string },
) {
  const size = file === undefined ? 0 : statSync(file).size;
  const input = file === undefined ? undefined : createReadStream(file, { highWaterMark: 1 << 20 });
  let [lineNumber, loaded] = [0, 0];
  async function* messages(): AsyncGenerator<DumpedMessage> {
    for await (const lines of linesOf(input ?? process.stdin, LONGEST_LINE)) {
      for (const line of lines) {
        lineNumber++;
        if (line.trim() === '') continue;
        try {
          yield parseJson(line) as DumpedMessage;
        } catch (error) {
          throw new Error(
            `Line ${lineNumber}: ${(error as Error).message.replace('The body', 'It')}`,
          );
        }
      }
    }
  }
  const result = await withProgress('bytes', (update) =>
    source(name).load(messages(), {
      idempotencyKey,
      onProgress(total) {
        loaded = total.loaded;
        if (input) update(input.bytesRead, size);
      },
    }),
  ).catch((error) => {
    const rest = isInDoubt(error) ? 'perhaps the next batch' : 'no others';
    error.message = `${causeOf(error)} Loaded the first ${counted(loaded, 'message')}, and ${rest}.`;
    throw error;
  });
  await print(
    result,
    () =>
      `Loaded ${counted(result.loaded, 'message')}.${result.discarded ? ` The queue discarded ${result.discarded}.` : ''}\n`,
  );
}

export function addDumpCommands(program: Command): void {
  withBroker(
    withCriteria(
      sourceCommand(program, 'dump', 'copy messages out as JSON Lines, and leave them there'),
    ).option('-o, --out <file>', 'a new file (default: standard output)'),
    dumpTo,
  );
  withBroker(
    sourceCommand(program, 'load', 'put dumped messages back, with their ids and in their order')
      .argument('[file]', 'default: standard input')
      .option('--idempotency-key <key>', 'run it again with the same key to go on after a failure'),
    loadFrom,
  );
}
