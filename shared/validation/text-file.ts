import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';

/** The text of a file or, for 0, of standard input, without a byte-order mark. */
export function readText(file: string | 0): string {
  const bytes = readFileSync(file);
  // UTF-16 without its mark would pass for UTF-8, but for its zeros.
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new Error(`${file || 'The input'} is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes);
}
