import { isUtf8 } from 'node:buffer';
import { BrokerError, invalid } from '../../errors.ts';
import { limits } from '../../limits.ts';
import type { OutboundEvent } from '../../ports/outbound.ts';
import { atOnce, type Steps } from '../../ports/pace.ts';
import { parseProperties, partsOf } from '../../validation/json.ts';
import { scanJson, withoutSpaces } from '../../validation/json-scan.ts';
import { nameToPath } from '../../validation/path-names.ts';
import { isHeaderFormat } from '../mq/headers.ts';
import type { ReceivedMessage } from '../schemas/delivery.ts';
import { traceContextIn } from '../schemas/messages.ts';
import { base64OfBody } from '../values/body.ts';

// Messages as CloudEvents 1.0, in the JSON format. JSON data travels as the text that it is, since
// parsing and printing it would round its numbers.

const isJsonType = (contentType = '') => /[/+]json\s*(;|$)/i.test(contentType);

function isJson(text: string): boolean {
  try {
    return atOnce(scanJson(text));
  } catch {
    // It is too deep, and so it goes as bytes.
    return false;
  }
}

function dataOf({ body, bodyBase64, contentType }: ReceivedMessage): string {
  if (body !== undefined && isJsonType(contentType) && isJson(body)) return `"data":${body}`;
  const text = JSON.stringify(body);
  // Escapes can make a large text longer than Lambda takes.
  if (body !== undefined && !isJsonType(contentType) && text.length < 1.3 * body.length + 1024)
    return `"data":${text}`;
  return `"data_base64":"${base64OfBody({ body, bodyBase64 })}"`;
}

export function toCloudEvent(
  message: ReceivedMessage,
  id: string,
  { bus, destination, subscription }: { bus: string; destination: string; subscription?: string },
): OutboundEvent {
  const { type = 'busway.message', groupId, properties } = message;
  // Subscriptions have a publication under one id, and receivers take the same source and id for a repeat.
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
    messageid: message.id,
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

/** An event's fields, each as its own JSON text. The data is never parsed. */
export type Written = Record<string, string | undefined>;

function* partsOfEvent(text: string) {
  const parts = yield* partsOf(text);
  if (!parts) throw invalid('The event is not JSON.');
  return parts;
}

export const fieldsOf = (text: string): Written => Object.fromEntries(atOnce(partsOfEvent(text)));

/** Reads a batch, or one event. */
export function* readEvents(text: string): Steps<Arrival[]> {
  const events = text.startsWith('[') ? (yield* partsOfEvent(text)).map(([, one]) => one) : [text];
  if (events.length > limits.importedEvents)
    throw new BrokerError('TooLarge', `The limit is ${limits.importedEvents} events in a request.`);
  const arrivals: Arrival[] = [];
  for (const event of events) {
    arrivals.push(fromCloudEvent(Object.fromEntries(yield* partsOfEvent(event))));
    yield;
  }
  return arrivals;
}

export function bodyFrom(bytes: Buffer, contentType = '') {
  const isText = (isJsonType(contentType) || /^text\/|[/+]xml/i.test(contentType)) && isUtf8(bytes);
  return isText ? { body: bytes.toString() } : { bodyBase64: bytes.toString('base64') };
}

/** A list or an object is left empty, since it could be large and no attribute may be one. */
function attributeIn(written = 'null') {
  return /^[[{]/.test(written) ? {} : (JSON.parse(written) ?? undefined);
}

function propertiesIn(written = 'null'): unknown {
  const text = written.startsWith('"') ? JSON.parse(written) : written;
  return parseProperties(text) ?? undefined;
}

export function fromCloudEvent(event: Written): Arrival {
  const attribute = (name: string) => attributeIn(event[name]);
  const asText = (name: string) =>
    typeof attribute(name) === 'number' ? event[name] : attribute(name);
  const [id, source, type] = ['id', 'source', 'type'].map(attribute);
  if (
    attribute('specversion') !== '1.0' ||
    ![id, source, type].every((value) => typeof value === 'string' && value)
  ) {
    throw invalid(
      'Expected a CloudEvent: "specversion" 1.0, and the strings "id", "source" and "type".',
    );
  }
  const json = event.data === undefined || event.data === 'null' ? '' : withoutSpaces(event.data);
  const contentType = attribute('datacontenttype') ?? (json ? 'application/json' : undefined);
  const text = json.startsWith('"') && !isJsonType(String(contentType)) ? JSON.parse(json) : json;
  const [bodyBase64, priority] = ['data_base64', 'priority'].map(attribute);
  const message = {
    ...(bodyBase64 ? { bodyBase64 } : { body: text }),
    type,
    topic: attribute('subject'),
    contentType,
    ...traceContextIn({
      traceparent: attribute('traceparent'),
      tracestate: attribute('tracestate'),
    }),
    correlationId: asText('correlationid'),
    format: attribute('mqformat'),
    groupId: asText('groupid'),
    priority: priority === undefined ? undefined : Number(priority),
    properties: propertiesIn(event.properties),
  };
  return { key: JSON.stringify([source, id]), message };
}
