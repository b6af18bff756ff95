import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { BuswayError } from '../../client/admin/error.ts';
import type { Message } from '../../client/index.ts';
import { reversePathOf } from '../../shared/api/values/routing-paths.ts';
import { write, writesToPipe } from '../output.ts';

/** What a shell's status says of the command itself. It would fail every message alike. */
const NOT_THE_MESSAGE: Record<number | string, string | undefined> = {
  126: 'cannot be run',
  127: 'was not found',
  130: 'was interrupted',
  SIGINT: 'was interrupted',
  143: 'was interrupted',
  SIGTERM: 'was interrupted',
  141: 'lost the reader of its output',
  SIGPIPE: 'lost the reader of its output',
};

/** Returns whether all of it was written. */
async function passOn(output: Readable | null): Promise<boolean> {
  try {
    for await (const part of output ?? []) await write(part);
    return true;
  } catch {
    return false;
  }
}

/**
 * Runs a shell command for a message, and returns why it failed, if it did. It throws if the message is not to blame.
 * What a sender wrote goes only to the standard input: even a variable's value can be code to a shell.
 */
export async function execFor(
  command: string,
  { id, deliveryCount }: Message,
  input: Uint8Array,
  stop: AbortSignal,
): Promise<string | undefined> {
  const child = spawn(command, {
    shell: true,
    // Many commands exit with 1 when their reader has gone, so only a write from here can tell.
    stdio: ['pipe', writesToPipe() ? 'pipe' : 'inherit', 'inherit'],
    env: { ...process.env, BUSWAY_MESSAGE_ID: id, BUSWAY_DELIVERY_COUNT: String(deliveryCount) },
  });
  // A command need not read all of its input.
  child.stdin?.on('error', () => {}).end(input);
  const [[status, signal], isRead] = await Promise.all([once(child, 'exit'), passOn(child.stdout)]);
  if (status === 0 && isRead) return undefined;
  const ending = stop.aborted ? 'SIGINT' : (status ?? signal);
  const fault = NOT_THE_MESSAGE[isRead ? ending : 'SIGPIPE'];
  if (fault) throw new Error(`The command ${fault}, so the message went back uncounted.`);
  return signal ? `The command was ended by ${signal}.` : `The command exited with ${status}.`;
}

/** Returns why the reply was refused, if it was. Whoever sent the request chose where the reply goes. */
export async function answer(message: Message, reply: string): Promise<string | undefined> {
  if (!reversePathOf(message)?.length) return void (await message.acknowledge());
  try {
    await message.reply(reply, { acknowledge: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof BuswayError) || error.status === 0 || error.status >= 429) throw error;
    return `The reply was refused: ${error.message}`;
  }
}
