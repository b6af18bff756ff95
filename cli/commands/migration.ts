import { type Command, Option } from 'commander';
import { type Context, collect, withBroker } from '../context.ts';
import type { MigrationOptions } from '../migration/interpret.ts';
import { OUT } from './definitions.ts';

// Loaded on use, so that other commands start without the parsers.
const importing = () => import('../migration/interpret.ts');
const running = () => import('../migration/run.ts');

export function addMigrationCommands(program: Command): void {
  const fromVendor = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .argument('[files...]', 'default: standard input')
      .addOption(
        new Option('--from <tool>', 'whose language they are in')
          .choices(['wsadmin', 'ems', 'mqsc'])
          .makeOptionMandatory(),
      )
      .option(
        '--var <name=value>',
        'a value that a script gets from outside; may be repeated',
        collect,
      )
      .option('--report <file>', 'write every finding here, as text or, by its name, JSON');

  fromVendor('import', "turn a vendor's scripts or dumps into a definitions file")
    .option('--bus <name>', 'the bus of what names none', 'default')
    .option(...OUT)
    .action(async (files: string[], options: MigrationOptions) =>
      (await importing()).importFiles(files, options),
    );
  withBroker(
    fromVendor('run', "carry out a vendor's script, or one command, on the broker")
      .option('-c, --command <text>', 'a typed command; may be repeated', collect)
      .option('--dry-run', 'show what it would change'),
    async (context: Context, files: string[], options: MigrationOptions) =>
      (await running()).runScript(context, files, options),
  );
}
