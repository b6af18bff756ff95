import { counted as withNoun } from '../../shared/words.ts';

export const number = (value: number) => value.toLocaleString('en');

export const counted = (count: number, noun: string) => withNoun(count, noun, number(count));

function scaled(value: number, units: [size: number, name: string][]): string {
  const [size, name] = units.findLast(([from]) => value >= from) ?? units[0] ?? [1, ''];
  return `${number(Math.round((value / size) * 10) / 10)} ${name}`;
}

export const duration = (ms: number) =>
  scaled(ms, [
    [1, 'ms'],
    [1000, 's'],
    [60_000, 'min'],
    [3_600_000, 'h'],
    [86_400_000, 'd'],
  ]);

export const bytes = (count: number) =>
  scaled(count, [
    [1, 'B'],
    [2 ** 10, 'KiB'],
    [2 ** 20, 'MiB'],
    [2 ** 30, 'GiB'],
  ]);

export const time = (iso: string) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** `maxFailedDeliveries` as "Max failed deliveries". */
export const words = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/ ms$/, ' (ms)')
    .replace('qosby', 'QoS by')
    .replace(/\b(uuid|api|mq)\b/, (letters) => letters.toUpperCase())
    .replace(/^./, (first) => first.toUpperCase());

export const shown = (value: unknown) =>
  typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
