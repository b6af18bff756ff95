import { fstatSync } from 'node:fs';
import Table from 'cli-table3';

/** Users' text must not be able to drive the terminal, or to pass for another line of output. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Resolves when the text has been handed on, so that a message is acknowledged only after that. */
export async function write(text: string | Uint8Array): Promise<void> {
  await new Promise<void>((resolve, reject) => {
    process.stdout.write(text, (error) => (error ? reject(error) : resolve()));
  });
}

export function writesToPipe(): boolean {
  const output = fstatSync(process.stdout.fd);
  return output.isFIFO() || output.isSocket();
}

/** A failure, as one line on the standard error. */
export function complain(detail: string, json: boolean, fields?: object): void {
  process.stderr.write(json ? jsonLine({ ...fields, detail }) : `busway: ${printable(detail)}\n`);
}

/** One line. JSON leaves some control characters as they are, and their escapes mean the same. */
export const jsonLine = (value: unknown) => `${printable(JSON.stringify(value))}\n`;

export const shown = (value: unknown): string =>
  printable(typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

export const bodyText = ({ body, bodyBase64 }: { body?: string; bodyBase64?: string }) =>
  body ?? `base64:${bodyBase64}`;

const SIDES = ['top', 'bottom', 'left', 'right', 'mid'];
const NO_LINES = Object.fromEntries(
  [...SIDES, ...SIDES.flatMap((a) => SIDES.map((b) => `${a}-${b}`)), 'middle'].map((part) => [
    part,
    '',
  ]),
);

export function table(rows: unknown[][], head: string[] = []): string {
  const style = { head: [], border: [], 'padding-left': 0, 'padding-right': 2 };
  const lines = new Table({ head, chars: NO_LINES, style });
  for (const row of rows) lines.push(row.map(shown));
  return `${lines.toString().replace(/ +$/gm, '')}\n`;
}
