import type { Readable } from 'node:stream';

/** The whole lines of each part of the input, as it arrives. */
export async function* linesOf(input: Readable, longest: number): AsyncGenerator<string[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let rest = '';
  for await (const part of input) {
    // A final CR may be half of a CRLF.
    const lines = (rest + decoder.decode(part, { stream: true })).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop() ?? '';
    yield lines;
    if (rest.length > longest) throw new Error(`A line is over ${longest} bytes.`);
  }
  yield [(rest + decoder.decode()).replace(/\r$/, '')];
}

export const causeOf = (error: unknown) =>
  (error as { code?: string }).code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
    ? 'The input is not UTF-8. Save it as UTF-8.'
    : (error as Error).message;
