import type { defaultProvider } from '@aws-sdk/credential-provider-node';
import { type Command, InvalidArgumentError } from 'commander';
import type { CredentialOptions } from '../client/credentials.ts';
import { Busway, type Queue, type Subscription } from '../client/index.ts';
import type { ConnectionOptions } from '../client/node-connection.ts';
import { DEFAULT_FOLDER, readLocal } from '../server/data-folder.ts';
import { jsonLine, write } from './output.ts';

export interface CommonOptions {
  url?: string;
  bus: string;
  data: string;
  engine?: string;
  json?: boolean;
}

export interface Context {
  busway: Busway;
  json: boolean;
  /** The named queue or, with `--subscription`, that subscription of the named topic space. */
  source(name: string): Queue | Subscription;
  /** Prints the value under `--json`, and otherwise the text. */
  print(value: unknown, text: () => string): Promise<void>;
}

function credentialsFor(isLocal: boolean, data: string): CredentialOptions {
  const { BUSWAY_AUTH = '', BUSWAY_TOKEN, BUSWAY_API_KEY } = process.env;
  const method = BUSWAY_AUTH.toLowerCase();
  if (method === 'anonymous') return { anonymous: true };
  if (method === 'iam') {
    // Profiles and single sign-on work as in the AWS command line. Other commands start faster without that code.
    let provider: Promise<ReturnType<typeof defaultProvider>> | undefined;
    const credentials = async () => {
      provider ??= import('@aws-sdk/credential-provider-node').then((module) =>
        module.defaultProvider(),
      );
      return (await provider)();
    };
    return { iam: { credentials } };
  }
  if (method)
    throw new Error('BUSWAY_AUTH is iam or anonymous. For a key or a token, leave it out.');
  if (BUSWAY_TOKEN) return { token: BUSWAY_TOKEN };
  // The local key goes to the local server and nowhere else.
  const apiKey = BUSWAY_API_KEY || (isLocal ? readLocal(data, 'admin.key') : undefined);
  if (apiKey) return { apiKey };
  throw new Error(
    'No API key. Set BUSWAY_API_KEY, or start a local broker here with "busway serve".',
  );
}

export function connectionOptions({
  url = process.env.BUSWAY_URL,
  data,
}: CommonOptions): ConnectionOptions {
  const localUrl = readLocal(data, 'url');
  const origin = (text = '') =>
    URL.canParse(text) && new URL(text).origin.replace('localhost', '127.0.0.1');
  const credentials = credentialsFor(!url || origin(url) === origin(localUrl), data);
  return { url: url || localUrl, retryMs: 3000, ...credentials };
}

/** Gives a command the options that all share, and runs it with a client. */
export function withBroker<Arguments extends unknown[]>(
  command: Command,
  action: (context: Context, ...args: Arguments) => Promise<void>,
): void {
  command
    .optionsGroup('Connection:')
    .option('--url <url>', 'the broker (default: BUSWAY_URL, or the local server)')
    .option('--bus <name>', 'the bus', 'default')
    .option('--engine <name>', 'the engine to count as attached to')
    .option('--data <folder>', "the local server's data folder", DEFAULT_FOLDER)
    .option('--json', 'print JSON')
    .action(async (...args) => {
      const options = command.opts<CommonOptions>();
      const json = options.json ?? false;
      const { bus, engine } = options;
      const busway = new Busway({ bus, engine, ...connectionOptions(options) });
      const print = (value: unknown, text: () => string) => write(json ? jsonLine(value) : text());
      const { subscription } = command.opts();
      const source = (name: string) =>
        subscription === undefined
          ? busway.queue(name)
          : busway.topicSpace(name).subscription(subscription);
      try {
        await action({ busway, json, print, source }, ...(args as Arguments));
      } finally {
        await busway.close();
      }
    });
}

/** Adds a command that acts on a queue, or on a subscription. */
export const sourceCommand = (program: Command, name: string, description: string) =>
  program
    .command(name)
    .description(description)
    .argument('<queue>', 'a queue or, with --subscription, a topic space')
    .option('--subscription <name>', 'act on this subscription');

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function splitPair(pair: string): [name: string, value: string] {
  const at = pair.indexOf('=');
  if (at < 1) throw new Error(`Expected NAME=VALUE, but found ${JSON.stringify(pair)}.`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}
