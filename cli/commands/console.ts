import type { Command } from 'commander';
import { BuswayAdmin } from '../../client/admin/busway.ts';
import { NodeConnection } from '../../client/node-connection.ts';
import { type CommonOptions, connectionOptions, wholeNumber, withBroker } from '../context.ts';
import { printable } from '../output.ts';
import { stopRequested } from '../signals.ts';

export function addConsole(program: Command): void {
  const command = program
    .command('console')
    .description('serve the web console on this machine, with your credentials')
    .option('--port <number>', 'the port; 0 picks a free one', wholeNumber, 0);
  withBroker(command, async ({ print }) => {
    const options = command.opts<CommonOptions & { port: number }>();
    const connection = new NodeConnection(connectionOptions(options));
    const { user } = await new BuswayAdmin(connection).caller();
    const { startProxy } = await import('../console/proxy.ts');
    const stopped = stopRequested();
    const { url, close } = await startProxy(connection, options.port);
    // No browser is started, since other users could read the address among its arguments.
    await print(
      { url, user },
      () =>
        `The console is at:\n\n  ${url}\n\n` +
        `Whoever has this address acts as ${printable(user)}, until you press Ctrl-C.\n`,
    );
    await stopped;
    close();
  });
}
