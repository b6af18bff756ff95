import type { Command } from 'commander';
import { type Context, withBroker } from '../context.ts';

// Loaded on use, so that other commands start without the parsers.
const actions = () => import('../definitions/actions.ts');

export const OUT = [
  '-o, --out <file>',
  'YAML or, by its name, JSON (default: standard output)',
] as const;

export function addDefinitionCommands(program: Command): void {
  const onFile = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .argument('<file>', 'YAML or JSON')
      .option('--delete', 'also delete what the file lacks, unless it holds messages');

  withBroker(
    onFile('plan', 'show how the broker differs from a definitions file').option(
      '--check',
      'exit with 2 if anything would change',
    ),
    async (context: Context, file: string, options: object) =>
      (await actions()).planFile(context, file, options),
  );
  withBroker(
    onFile('apply', 'make the broker agree with a definitions file'),
    async (context: Context, file: string, options: object) =>
      (await actions()).applyFile(context, file, options),
  );
  withBroker(
    program
      .command('export')
      .description("write the broker's settings as a definitions file")
      .argument('[buses...]', 'only these, without the users')
      .option(...OUT),
    async (context: Context, buses: string[], options: { bus: string }) =>
      (await actions()).exportFile(context, buses, options),
  );
  program
    .command('schema')
    .description('print the JSON Schema of a definitions file')
    .action(async () => (await actions()).printSchema());
}
