import type { Command } from 'commander';
import { DEFAULT_FOLDER, localFile, writeLocal } from '../../server/data-folder.ts';
import { collect, wholeNumber } from '../context.ts';
import { jsonLine, write } from '../output.ts';
import { stopRequested } from '../signals.ts';

interface ServeOptions {
  port: number;
  host: string;
  data: string;
  allowHost?: string[];
  allowAnonymous?: boolean;
  json?: boolean;
}

const SHORTEST_EXPOSED_KEY = 20;

const shellWord = (text: string) =>
  /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

async function serve({
  port,
  host,
  data,
  allowHost,
  allowAnonymous,
  json,
}: ServeOptions): Promise<void> {
  const given = process.env.BUSWAY_API_KEY?.trim();
  if (given && given.length < SHORTEST_EXPOSED_KEY && !/^(127\.[\d.]+|::1|localhost)$/.test(host)) {
    throw new Error(
      `Beyond this machine, BUSWAY_API_KEY needs at least ${SHORTEST_EXPOSED_KEY} characters.`,
    );
  }
  // Messages are as private as the key.
  process.umask(0o077);
  // The other commands start faster without the server's code.
  const { startEmbedded } = await import('../../server/embedded.ts');
  const stopped = stopRequested();
  const { url, close } = await startEmbedded({
    host,
    port,
    folder: data,
    allowedHosts: allowHost,
    allowAnonymous,
    administratorKey: given ? () => given : undefined,
  });
  writeLocal(data, 'url', url);

  // The key itself is never printed, since this output is often a log.
  const keyFile = given ? undefined : localFile(data, 'admin.key');
  const key = keyFile ? `$(cat ${shellWord(keyFile)})` : '$BUSWAY_API_KEY';
  const greeting =
    `Busway is listening on ${url}, with its data in ${data}. Try:\n\n` +
    `  curl -H "Authorization: Bearer ${key}" ${url}/v1/buses/default/destinations\n\n` +
    `The console is at ${url}/console/ and takes the key in ${keyFile ?? 'BUSWAY_API_KEY'}.\n`;
  await write(json ? jsonLine({ url, keyFile }) : greeting);
  await stopped;
  await close();
}

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('run a broker on this machine, on SQLite')
    .option('--port <number>', 'the port; 0 picks a free one', wholeNumber, 7070)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--data <folder>', 'where messages and settings are kept', DEFAULT_FOLDER)
    .option(
      '--allow-host <host>',
      'a host that transports may reach, or *.DOMAIN; may be repeated',
      collect,
    )
    .option('--allow-anonymous', 'let callers without a key use destinations that are not secure')
    .option('--json', 'print JSON')
    .action(serve);
}
