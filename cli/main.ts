import { Command } from 'commander';
import { BuswayError } from '../client/index.ts';
import manifest from '../package.json' with { type: 'json' };
import { addAccessCommands } from './commands/access.ts';
import { addConsole } from './commands/console.ts';
import { addCost } from './commands/cost.ts';
import { addDefinitionCommands } from './commands/definitions.ts';
import { addDumpCommands } from './commands/dump.ts';
import { addExchangeCommands } from './commands/exchange.ts';
import { addInspectCommands } from './commands/inspect.ts';
import { addJournalCommands } from './commands/journals.ts';
import { addList } from './commands/list.ts';
import { addMigrationCommands } from './commands/migration.ts';
import { addReceive } from './commands/receive.ts';
import { addRequest, addSend } from './commands/send.ts';
import { addServe } from './commands/serve.ts';
import { addSettingsCommands } from './commands/settings.ts';
import { addSettleCommands } from './commands/settle.ts';
import { addTopologyCommands } from './commands/topology.ts';
import { complain } from './output.ts';

const program = new Command('busway').description(manifest.description).version(manifest.version);
for (const add of [
  addServe,
  addConsole,
  addSettingsCommands,
  addList,
  addTopologyCommands,
  addSend,
  addRequest,
  addReceive,
  addSettleCommands,
  addInspectCommands,
  addExchangeCommands,
  addAccessCommands,
  addJournalCommands,
  addDefinitionCommands,
  addMigrationCommands,
  addDumpCommands,
  addCost,
]) {
  add(program);
}

// The write that fails reports it. With nobody to read a complaint, the status still tells.
for (const output of [process.stdout, process.stderr]) output.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  const { message, code } = error as NodeJS.ErrnoException;
  // A reader that has seen enough, such as `head`, is no failure. So a command sets its status before it prints.
  if (code !== 'EPIPE') {
    const fields = error instanceof BuswayError ? { ...error, name: undefined } : {};
    complain(message, process.argv.includes('--json'), fields);
    process.exitCode = 1;
  }
}
