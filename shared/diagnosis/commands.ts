import { DEFAULT_BUS } from '../buses/catalog.ts';
import type { Queue } from '../destinations/queue.ts';
import { addressOf } from '../destinations/queue.ts';

const word = (text: string) =>
  /^[\w.@=/-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** A command that can be pasted into a shell, whatever the names in it. */
export const commandOn = ({ bus }: Queue, ...words: string[]) =>
  ['busway', ...words, ...(bus.name === DEFAULT_BUS ? [] : ['--bus', bus.name])]
    .map(word)
    .join(' ');

export function commandFor(queue: Queue, verb: string, ...words: string[]): string {
  const { destination, subscription } = addressOf(queue);
  return commandOn(
    queue,
    verb,
    destination,
    ...words,
    ...(subscription === undefined ? [] : ['--subscription', subscription]),
  );
}
