import { isUtf8 } from 'node:buffer';
import { MalformedHeader } from './folders.ts';

// The bytes of MQRFH and MQRFH2 headers.

interface Common {
  /** Of its own numbers. The header before it says so, or else its version number shows it. */
  byteOrder: 'big' | 'little';
  /** These three describe what follows. */
  encoding: number;
  ccsid: number;
  /** Without its padding: `MQSTR` for text, empty for bytes, or `MQHRF2` or `MQHRF` for another header. */
  format: string;
  flags: number;
}

interface Rfh2 extends Common {
  version: 2;
  nameValueCcsid: number;
  /** Without their padding. */
  folders: string[];
}

interface Rfh1 extends Common {
  version: 1;
  pairs: [name: string, value: string][];
}

export type MqHeader = Rfh1 | Rfh2;

/** A header as it was read, with where it lay, and where each of its folders did. */
export type DecodedHeader = MqHeader & { offset: number; length: number; folderOffsets: number[] };

export const UTF_8 = 1208;
const UTF_16 = [1200, 13488, 17584];
const FIXED_BYTES = { 1: 32, 2: 36 };

export const formatOf = ({ version }: Pick<MqHeader, 'version'>) =>
  version === 2 ? 'MQHRF2' : 'MQHRF';
export const isHeaderFormat = (format?: string) => format === 'MQHRF2' || format === 'MQHRF';

/** MQ's number for a byte order. */
export const encodingFor = (order = 'big') => (order === 'big' ? 273 : 546);

/** Of a header that is known to be sound, in either byte order. */
export const versionOf = (header: Buffer) => ((header[4] || header[7]) === 1 ? 1 : 2);

const malformed = (offset: number, fault: string): never => {
  throw new MalformedHeader(offset, fault);
};

function textAt(bytes: Buffer, offset: number, charset: string): string {
  try {
    return (
      new TextDecoder(charset, { fatal: true }).decode(bytes).split('\0', 1)[0] as string
    ).trimEnd();
  } catch {
    return malformed(offset, `The text is not ${charset.toUpperCase()}.`);
  }
}

function pairsIn(bytes: Buffer, offset: number): Rfh1['pairs'] {
  // Its character set is in a descriptor, which is not here.
  const charset = isUtf8(bytes) ? 'utf-8' : 'latin1';
  const text = textAt(bytes, offset, charset);
  const token = /\s*(?:"([^"]*(?:""[^"]*)*)"|([^\s"]+))(?=\s|$)/y;
  const tokens: string[] = [];
  for (let at = 0; at < text.length; at = token.lastIndex) {
    const [, quoted, bare = ''] =
      token.exec(text) ??
      malformed(offset + Buffer.byteLength(text.slice(0, at), charset), 'A quote is out of place.');
    tokens.push(quoted?.replaceAll('""', '"') ?? bare);
  }
  if (tokens.length % 2)
    malformed(offset + Buffer.byteLength(text, charset), 'The last name has no value.');
  return tokens.flatMap((name, index): Rfh1['pairs'] =>
    index % 2 ? [] : [[name, tokens[index + 1] as string]],
  );
}

function decodeHeader(
  bytes: Buffer,
  offset: number,
  limit: number,
  announced?: string,
): DecodedHeader {
  if (bytes.length < offset + FIXED_BYTES[1])
    malformed(bytes.length, 'The message ends inside a header.');
  const id = bytes.toString('latin1', offset, offset + 4);
  if (id !== 'RFH ')
    malformed(
      offset,
      id === '\xd9\xc6\xc8\x40' ? 'It is in EBCDIC. Have MQ convert it.' : 'Expected "RFH ".',
    );
  const byteOrder = bytes[offset + 4] === 0 ? 'big' : 'little';
  const number = (at: number) =>
    byteOrder === 'big' ? bytes.readInt32BE(at) : bytes.readInt32LE(at);
  const version = number(offset + 4);
  if (version !== 1 && version !== 2) return malformed(offset + 4, 'Expected version 1 or 2.');
  if (announced && announced !== formatOf({ version }))
    malformed(offset + 4, `The format ${announced} announces the other version.`);
  const length = number(offset + 8);
  const end = offset + length;
  if (length < FIXED_BYTES[version] || end > bytes.length) {
    malformed(
      offset + 8,
      `StrucLength must be from ${FIXED_BYTES[version]} to the ${bytes.length - offset} bytes that are left.`,
    );
  }
  if (end > limit) malformed(offset + 8, `The headers of a message take at most ${limit} bytes.`);
  const format = bytes.toString('latin1', offset + 20, offset + 28).replace(/[ \0]+$/, '');
  if (!/^[ -~]*$/.test(format)) malformed(offset + 20, 'The format is not ASCII.');
  const folderOffsets: number[] = [];
  const common = {
    byteOrder,
    encoding: number(offset + 12),
    ccsid: number(offset + 16),
    format,
    flags: number(offset + 28),
    offset,
    length,
    folderOffsets,
  } as const;
  if (version === 1) {
    const start = offset + FIXED_BYTES[1];
    return { version, ...common, pairs: pairsIn(bytes.subarray(start, end), start) };
  }
  const nameValueCcsid = number(offset + 32);
  if (nameValueCcsid !== UTF_8 && !UTF_16.includes(nameValueCcsid))
    malformed(offset + 32, `NameValueCCSID must be ${[UTF_8, ...UTF_16].join(', ')}.`);
  const charset =
    nameValueCcsid === UTF_8 ? 'utf-8' : byteOrder === 'big' ? 'utf-16be' : 'utf-16le';
  const folders: string[] = [];
  for (let at = offset + FIXED_BYTES[2]; at < end; ) {
    const size = at + 4 <= end ? number(at) : -1;
    if (size < 0 || at + 4 + size > end)
      malformed(at, 'NameValueLength runs past the end of the header.');
    at += 4;
    folderOffsets.push(at);
    folders.push(textAt(bytes.subarray(at, at + size), at, charset));
    at += size;
  }
  return { version, ...common, nameValueCcsid, folders };
}

/** Reads the chain of headers at the start of a message. Throws `MalformedHeader`. */
export function decodeHeaders(
  message: Uint8Array,
  format?: string,
  limit = Number.POSITIVE_INFINITY,
): { headers: DecodedHeader[]; body: Buffer } {
  const bytes = Buffer.from(message.buffer, message.byteOffset, message.length);
  const headers: DecodedHeader[] = [];
  let end = 0;
  for (let next = format; end === 0 || isHeaderFormat(next); ) {
    const header = decodeHeader(bytes, end, limit, next);
    headers.push(header);
    end += header.length;
    next = header.format;
  }
  return { headers, body: bytes.subarray(end) };
}

function padded(text: string, isWide = false, isBig = false): Buffer {
  const encoding = isWide ? 'utf16le' : 'utf8';
  const blanks = (-Buffer.byteLength(text, encoding) & 3) / (isWide ? 2 : 1);
  const bytes = Buffer.from(text + ' '.repeat(blanks), encoding);
  return isWide && isBig ? bytes.swap16() : bytes;
}

/** What a header needs besides its contents has a default: big-endian, UTF-8, and bytes behind it. */
export type HeaderInit = Partial<Common> &
  ({ version?: 2; nameValueCcsid?: number; folders: string[] } | Pick<Rfh1, 'version' | 'pairs'>);

function encodeHeader(header: HeaderInit, next?: HeaderInit): Buffer {
  const { version = 2, byteOrder = 'big', ccsid = UTF_8, format = '', flags = 0 } = header;
  const isBig = byteOrder === 'big';
  const number = (value: number) => {
    const bytes = Buffer.alloc(4);
    bytes.writeInt32BE(value);
    return isBig ? bytes : bytes.reverse();
  };
  const parts: Buffer[] = [];
  if (header.version === 1) {
    const token = (text: string) =>
      /^[^\s"]+$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
    parts.push(
      padded(
        header.pairs
          .flat()
          .map((text) => token(text.replaceAll('\0', '')))
          .join(' '),
      ),
    );
  } else {
    const { nameValueCcsid = UTF_8, folders } = header;
    parts.push(number(nameValueCcsid));
    for (const bytes of folders.map((folder) => padded(folder, nameValueCcsid !== UTF_8, isBig)))
      parts.push(number(bytes.length), bytes);
  }
  const length = parts.reduce((sum, part) => sum + part.length, FIXED_BYTES[1]);
  const following = next
    ? {
        encoding: encodingFor(next.byteOrder),
        ccsid: UTF_8,
        format: formatOf({ version: next.version ?? 2 }),
      }
    : { encoding: header.encoding ?? encodingFor(byteOrder), ccsid, format };
  return Buffer.concat([
    Buffer.from('RFH '),
    ...[version, length, following.encoding, following.ccsid].map(number),
    Buffer.from(following.format.padEnd(8).slice(0, 8), 'latin1'),
    number(flags),
    ...parts,
  ]);
}

/** Writes a chain of headers, each announcing the next. The last one's `format` is that of the body. */
export const encodeHeaders = (headers: HeaderInit[]): Buffer =>
  Buffer.concat(headers.map((header, index) => encodeHeader(header, headers[index + 1])));
