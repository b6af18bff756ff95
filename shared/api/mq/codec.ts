import type { Properties } from '../values/property-values.ts';
import type { DecodedHeader } from './headers.ts';
import { decodeHeaders, encodeHeaders } from './headers.ts';
import type { JmsFields } from './jms-fields.ts';
import { fromJmsFields, toJmsFields } from './jms-fields.ts';
import { takeProperties, toFolders } from './property-folders.ts';

export interface Rfh2Message extends JmsFields {
  properties?: Properties;
  body: string | Uint8Array;
}

export interface DecodedMessage extends JmsFields {
  properties: Properties;
  headers: DecodedHeader[];
  /** Of the body. */
  format: string;
  body: Buffer;
}

/** Reads a message that starts with MQRFH or MQRFH2 headers, of at most `limit` bytes. Throws `MalformedHeader`. */
export function decodeMessage(
  message: Uint8Array,
  format?: string,
  limit?: number,
): DecodedMessage {
  const { headers, body } = decodeHeaders(message, format, limit);
  const fields = toJmsFields(takeProperties(headers).properties);
  return { ...fields, headers, format: (headers.at(-1) as DecodedHeader).format, body };
}

/** A body behind one MQRFH2. Send it with `format: 'MQHRF2'`. */
export function encodeMessage(
  { body, properties, ...fields }: Rfh2Message,
  options: { byteOrder?: 'big' | 'little'; nameValueCcsid?: number } = {},
): Buffer {
  const folders = toFolders({ ...properties, ...fromJmsFields(fields) });
  const format = typeof body === 'string' ? 'MQSTR' : '';
  return Buffer.concat([encodeHeaders([{ ...options, format, folders }]), Buffer.from(body)]);
}
