import { DEFAULT_BUS } from '../../api/values/names.ts';
import type { Destination } from '../../catalog/destination.ts';
import { addressOf } from '../../catalog/destination.ts';

const word = (text: string) =>
  /^[\w.@=/-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** A command that can be pasted into a shell, whatever the names in it. */
export const commandOn = ({ bus }: Destination, ...words: string[]) =>
  ['busway', ...words, ...(bus.name === DEFAULT_BUS ? [] : ['--bus', bus.name])]
    .map(word)
    .join(' ');

export function commandFor(queue: Destination, verb: string, ...words: string[]): string {
  const { destination, subscription } = addressOf(queue);
  return commandOn(
    queue,
    verb,
    destination,
    ...words,
    ...(subscription === undefined ? [] : ['--subscription', subscription]),
  );
}
