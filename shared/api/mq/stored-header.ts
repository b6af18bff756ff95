import { differences, picked } from '../../collections.ts';
import { BrokerError } from '../../errors.ts';
import type { Content } from '../message/content.ts';
import type { PropertyControl } from '../schemas/mq.ts';
import type { Properties } from '../values/property-values.ts';
import type { HeaderInit, MqHeader } from './headers.ts';
import { decodeHeaders, encodeHeaders, encodingFor, formatOf } from './headers.ts';
import { isJmsProperty, takeProperties } from './property-folders.ts';

// A message is stored with its body and its properties apart. `header` keeps the bytes that its sender put in
// front, for V6COMPAT and for the folders that hold no properties.

export const storedHeaders = (header: string) =>
  decodeHeaders(Buffer.from(header, 'base64')).headers;

export const bodyFormatOf = ({ body, format }: Pick<Content, 'body' | 'format'>) =>
  format ?? (body === undefined ? '' : 'MQSTR');

/** New properties. The sender's header then loses its own, or they would come back with it. */
export function withProperties(content: Content, properties: Properties): Partial<Content> {
  if (!content.header || differences(content.properties ?? {}, properties).length === 0)
    return { properties, header: content.header };
  const headers = storedHeaders(content.header);
  const described = picked(headers.at(-1) as MqHeader, ['encoding', 'ccsid', 'format']);
  const rest = takeProperties(headers).rest.map((header) => ({ ...header, ...described }));
  return {
    properties,
    header: rest.length > 0 ? encodeHeaders(rest).toString('base64') : undefined,
  };
}

/** The properties that a control lets through, where there is no handle to put them in. */
export function allowedBy(control: PropertyControl, properties: Properties): Properties {
  if (control === 'NONE') return {};
  const names = Object.keys(properties);
  if (control === 'COMPAT') return picked(properties, names.filter(isJmsProperty));
  return control === 'MQ_COMPAT' && !names.some(isJmsProperty) ? {} : properties;
}

/** Puts a header in front of any that there are. */
export function inFront(added: HeaderInit, content: Content): string {
  const [first] = content.header ? storedHeaders(content.header) : [];
  const next = first
    ? { format: formatOf(first), encoding: encodingFor(first.byteOrder) }
    : { format: bodyFormatOf(content) };
  return Buffer.concat([
    encodeHeaders([{ ...added, ...next }]),
    Buffer.from(content.header ?? '', 'base64'),
  ]).toString('base64');
}

/** For a header that another broker has stored. One that could not be read would stop every receive. */
export function checkStoredHeader(header: string): void {
  try {
    takeProperties(storedHeaders(header));
  } catch (error) {
    throw new BrokerError('InvalidRequest', (error as Error).message);
  }
}
