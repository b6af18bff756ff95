import { isUtf8 } from 'node:buffer';
import type { ReceivedMessage } from '../delivery/schemas.ts';
import type { Address } from '../destinations/queue.ts';
import { BrokerError } from '../errors.ts';
import { base64OfBody } from '../messages/body.ts';
import { traceContextIn } from '../messages/schemas.ts';
import { isHeaderFormat } from '../mq/headers.ts';
import type { OutboundEvent } from '../ports/outbound.ts';
import { randomToken } from '../storage/ids.ts';
import { nameToPath } from '../validation/path-names.ts';

// Messages as CloudEvents 1.0, in the JSON format. JSON data travels as the text that it is, since
// parsing and printing it would round its numbers.

const isJsonType = (contentType = '') => /[/+]json\s*(;|$)/i.test(contentType);

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function dataOf({ body, bodyBase64, contentType }: ReceivedMessage): string {
  if (body !== undefined && isJsonType(contentType) && isJson(body)) return `"data":${body}`;
  const text = JSON.stringify(body);
  // Escapes can swell a large text past what Lambda takes.
  if (body !== undefined && !isJsonType(contentType) && text.length < 1.3 * body.length + 1024)
    return `"data":${text}`;
  return `"data_base64":"${base64OfBody({ body, bodyBase64 })}"`;
}

export function toCloudEvent(
  message: ReceivedMessage,
  { bus, destination, subscription }: Address,
): OutboundEvent {
  const { id, type = 'busway.message', groupId, properties } = message;
  // Copies share an id, and receivers take the same source and id for a repeat.
  const steps = { buses: bus, destinations: destination, subscriptions: subscription };
  const path = Object.entries(steps).flatMap(([kind, name]) =>
    name ? `/${kind}/${nameToPath(name)}` : [],
  );
  const source =
    path.join('') + (message.topic ? `/topics/${encodeURIComponent(message.topic)}` : '');
  const attributes = JSON.stringify({
    specversion: '1.0',
    id,
    source,
    type,
    subject: message.topic || undefined,
    time: message.sentAt,
    mqformat: message.format,
    datacontenttype:
      (isHeaderFormat(message.format) ? undefined : message.contentType) ??
      (message.body === undefined ? 'application/octet-stream' : 'text/plain'),
    traceparent: message.traceparent,
    tracestate: message.tracestate,
    correlationid: message.correlationId,
    groupid: groupId,
    priority: message.priority,
    deliverycount: message.deliveryCount,
    replyto:
      typeof message.replyTo === 'object' ? JSON.stringify(message.replyTo) : message.replyTo,
    reverseroutingpath: message.reverseRoutingPath && JSON.stringify(message.reverseRoutingPath),
    properties: Object.keys(properties).length > 0 ? JSON.stringify(properties) : undefined,
  });
  return { id, type, source, groupId, json: `${attributes.slice(0, -1)},${dataOf(message)}}` };
}

/** A message that is yet to be validated, and what tells a repeat of it. */
export interface Arrival {
  key: string;
  message: Record<string, unknown>;
}

/** Parses JSON with each number kept as marked text, and prints parts of it as they were. */
export function readExactly(text: string): { value: unknown; print(part: unknown): string } {
  if (!isJson(text)) throw new BrokerError('InvalidRequest', 'The event is not JSON.');
  const mark = randomToken();
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g, (token, number) =>
    number ? `"${mark}${number}"` : token,
  );
  return {
    value: JSON.parse(marked),
    print: (part) => JSON.stringify(part).replace(new RegExp(`"${mark}([^"]*)"`, 'g'), '$1'),
  };
}

export function bodyFrom(bytes: Buffer, contentType = '') {
  const isText = (isJsonType(contentType) || /^text\/|[/+]xml/i.test(contentType)) && isUtf8(bytes);
  return isText ? { body: bytes.toString() } : { bodyBase64: bytes.toString('base64') };
}

export function fromCloudEvent(
  event: unknown,
  print: (part: unknown) => string = JSON.stringify,
): Arrival {
  const { data, ...marked } = (event ?? {}) as Record<string, unknown>;
  const { specversion, id, source, type, subject, data_base64, ...rest } = JSON.parse(
    print(marked),
  );
  if (
    specversion !== '1.0' ||
    ![id, source, type].every((value) => typeof value === 'string' && value)
  ) {
    throw new BrokerError(
      'InvalidRequest',
      'Expected a CloudEvent: "specversion" 1.0, and the strings "id", "source" and "type".',
    );
  }
  const json = data === undefined || data === null ? '' : print(data);
  const contentType = rest.datacontenttype ?? (json ? 'application/json' : undefined);
  const text = json.startsWith('"') && !isJsonType(String(contentType)) ? JSON.parse(json) : json;
  const asText = (name: string) =>
    typeof rest[name] === 'number' ? print(marked[name]) : (rest[name] ?? undefined);
  const message = {
    ...(data_base64 ? { bodyBase64: data_base64 } : { body: text }),
    type,
    topic: subject ?? undefined,
    contentType,
    ...traceContextIn(rest),
    correlationId: asText('correlationid'),
    format: rest.mqformat,
    groupId: asText('groupid'),
    priority: rest.priority === undefined ? undefined : Number(rest.priority),
    properties:
      typeof rest.properties === 'string' && isJson(rest.properties)
        ? JSON.parse(rest.properties)
        : rest.properties,
  };
  return { key: JSON.stringify([source, id]), message };
}
