import { isAscii, isUtf8 } from 'node:buffer';
import type { Content } from '../../api/message/content.ts';
import { bodyBytes } from '../../api/message/content.ts';
import { decodeMessage } from '../../api/mq/codec.ts';
import { MalformedHeader } from '../../api/mq/folders.ts';
import type { MqHeader } from '../../api/mq/headers.ts';
import { isHeaderFormat, UTF_8 } from '../../api/mq/headers.ts';
import { toFolders } from '../../api/mq/property-folders.ts';
import type { OutgoingMessage } from '../../api/schemas/messages.ts';
import { outgoingMessage } from '../../api/schemas/messages.ts';
import { bytesOfBody } from '../../api/values/body.ts';
import { relativeTo } from '../../api/values/routing-paths.ts';
import { picked } from '../../collections.ts';
import { BrokerError } from '../../errors.ts';
import { limits } from '../../limits.ts';
import type { Steps } from '../../ports/pace.ts';
import { parse } from '../../validation/parse.ts';
import { checkSizes } from '../messages/sizes.ts';
import type { Decoder, PlainMessage } from '../produce/decoder.ts';

const ASCII_BASED = [367, 437, 819, 850, 923, 1252];

/** The last header says what the body is. -2 is "as this header", which is never EBCDIC here. */
function bodyBehind({ format, ccsid }: Pick<MqHeader, 'format' | 'ccsid'>, bytes: Buffer) {
  const isText =
    format === 'MQSTR' &&
    ([UTF_8, 0, -2].includes(ccsid)
      ? isUtf8(bytes)
      : ASCII_BASED.includes(ccsid) && isAscii(bytes));
  return isText
    ? { body: bytes.toString() }
    : { bodyBase64: bytes.toString('base64'), format: format || undefined };
}

function withoutHeader(
  { body, bodyBase64, format, ...given }: OutgoingMessage,
  bus: string,
  now: number,
): PlainMessage {
  const bytes = bytesOfBody({ body, bodyBase64 });
  const decoded = decodeMessage(bytes, format, limits.headerBytes);
  const { replyTo, expiresAt, persistent } = decoded;
  const fields = {
    ...picked(decoded, ['type', 'correlationId', 'groupId', 'priority']),
    replyTo: replyTo && !given.reverseRoutingPath ? relativeTo(bus, replyTo) : undefined,
    timeToLiveMs: expiresAt && Math.min(limits.lifetimeMs, Math.max(1, expiresAt - now)),
    reliability: persistent === false ? 'EXPRESS_NONPERSISTENT' : undefined,
  };
  // The request's own fields are the descriptor, and win.
  const stated = Object.fromEntries(
    Object.entries(given).filter(([, value]) => value !== undefined),
  );
  const merged = {
    ...fields,
    ...stated,
    body: '',
    properties: { ...decoded.properties, ...given.properties },
  };
  const { body: none, ...checked } = parse(outgoingMessage, merged, 'The header');
  const header = bytes.toString('base64', 0, bytes.length - decoded.body.length);
  return { ...checked, ...bodyBehind(decoded.headers.at(-1) as MqHeader, decoded.body), header };
}

/** `MQSTR` says that a body is text, however it has come. */
function asText({ bodyBase64, format, ...message }: OutgoingMessage): OutgoingMessage {
  if (format !== 'MQSTR' || bodyBase64 === undefined) return { ...message, bodyBase64, format };
  return { ...message, ...bodyBehind({ format, ccsid: UTF_8 }, Buffer.from(bodyBase64, 'base64')) };
}

/** Takes the properties and fields out of any headers in front of the bodies. */
export function* unpack(
  messages: OutgoingMessage[],
  bus: string,
  now: number,
  targetClient?: 'JMS' | 'MQ',
): Steps<PlainMessage[]> {
  const all: PlainMessage[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.format !== undefined) yield;
    let unpacked: PlainMessage = message;
    try {
      if (message.format !== undefined) {
        const named = { ...message, format: message.format.trimEnd() || undefined };
        unpacked = isHeaderFormat(named.format) ? withoutHeader(named, bus, now) : asText(named);
        checkSizes([unpacked]);
      }
    } catch (error) {
      if (!(error instanceof MalformedHeader)) throw error;
      throw new BrokerError('InvalidRequest', `messages[${index}]: ${error.message}`, {
        offset: error.offset,
      });
    }
    checkFitsAnswer(unpacked);
    all.push(
      targetClient === 'MQ' ? { ...unpacked, properties: undefined, header: undefined } : unpacked,
    );
  }
  return all;
}

export const mqDecoder: Decoder = {
  decode: ({ messages, targetClient }, bus, now) => unpack(messages, bus, now, targetClient),
  contentOf: ({ messages, targetClient }) =>
    targetClient === 'MQ' ? [messages, targetClient] : messages,
};

/** Only beside a body this large can the most properties, as a header, fill an answer. */
const ROOMY_BODY_BYTES = 2 * 1024 * 1024;

/** Room for the other fields, and for what a subscription adds. */
const SPARE_BYTES = 32 * 1024;

/** A message that is accepted can be received under every property control. */
export function checkFitsAnswer(content: Content): void {
  const { properties, header = '', body = '', bodyBase64 = '' } = content;
  if (!properties || (body.length + bodyBase64.length) * 3 < ROOMY_BODY_BYTES) return;
  const bytes =
    bodyBytes(content) + Buffer.byteLength(toFolders(properties).join()) + header.length;
  if ((bytes * 4) / 3 + SPARE_BYTES > limits.encodedBytes)
    throw new BrokerError(
      'TooLarge',
      'With its properties as an MQRFH2, the message would not fit in an answer. Shorten their names, or the body.',
    );
}
