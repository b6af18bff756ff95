import type { Command } from 'commander';
import type { Presentation } from '../../shared/api/schemas/mq.ts';

export interface PropertyOptions {
  propertyMode?: Presentation['propertyMode'];
  handle?: boolean;
}

export const withPropertyOptions = (command: Command) =>
  command
    .option('--property-mode <mode>', 'asQueue, inHandle, forceRfh2, none or compatibility')
    .option(
      '--no-handle',
      "take properties only as the queue's propertyControl gives them: in a header",
    );

export const presentationIn = ({ propertyMode, handle }: PropertyOptions) => ({
  propertyMode,
  messageHandle: handle,
});

export function withFilter(command: Command): Command {
  return command
    .option('-s, --selector <selector>', 'only messages that match this JMS selector')
    .option('--correlation-id <id>', 'only messages with this correlation id')
    .option('--queue-point <name@engine>', 'only this queue point');
}
