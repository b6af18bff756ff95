import { win32 } from 'node:path';
import type { Source } from '../common/session.ts';
import { isCommand } from './commands.ts';
import { properties } from './properties.ts';
import { linesOf } from './words.ts';

/** In the order in which they are carried out, so that each finds what it refers to. */
export const formats = [
  'transports',
  'channels',
  'queues',
  'topics',
  'script',
  'durables',
  'bridges',
  'acl',
] as const;

export type Format = (typeof formats)[number];

const withOnly = (kind: string) =>
  new RegExp(
    `[\\s,](${properties.flatMap(({ name, only }) => (only === kind ? name : [])).join('|')})\\b`,
    'i',
  );

const signs: [Format, RegExp][] = [
  ['bridges', /^\[\s*(queue|topic)\s*:/i],
  ['transports', /^type\s*=/i],
  ['channels', /^address\s*=/i],
  ['acl', /^((queue|topic)\s*=.*\sperm\s*=|admin\s+(user|group)\s*=)/i],
  ['durables', /^[^=]*[\s,](clientid\s*=|nolocal\b|route$)|^[^\s=]+\s[^=]*\sselector\s*=/i],
  ['queues', withOnly('queue')],
  ['topics', withOnly('topic')],
];

/** By the file's name and, failing that, its content. Undefined if that fits none, or several. */
export function formatOf({ file, text }: Source): Format | undefined {
  const lines = [...linesOf(text)].map((line) => line.text);
  const base = win32.basename(file).toLowerCase();
  const words = base.split(/[^a-z]+/);
  const named = formats.filter((format) => format !== 'script' && words.includes(format));
  if (named.length === 1 && words.includes('conf')) return named[0];
  const isScript = lines.some((line) => isCommand(line.split(/\s/, 1)[0]?.toLowerCase() ?? ''));
  if (isScript || lines.length === 0) return 'script';
  if (named.length === 1) return named[0];
  const fitting = signs.filter(([, sign]) => lines.some((line) => sign.test(line)));
  return fitting.length === 1 ? fitting[0]?.[0] : undefined;
}
