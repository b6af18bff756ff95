import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import {
  batch,
  choice,
  described,
  fields,
  fromQuery,
  integer,
  name,
  optional,
  prepared,
  text,
  time,
  topicText,
  wellFormed,
} from '../../validation/fields.ts';
import { parseProperties } from '../../validation/json.ts';
import { destinationName, routingPath } from '../values/destination-name.ts';
import { properties } from '../values/properties.ts';
import { reliabilities } from '../values/reliability.ts';
import { traceLevels } from '../values/trace-levels.ts';
import { mqFormat, targetClient } from './mq.ts';

export const messageId = z
  .string()
  .check(z.regex(/^[0-9a-f]{32}$/, { error: 'Expected a message id: 32 hex digits.' }));

export const engine = optional('The engine that the caller counts as attached to.', name);

const base64 = z.string().check(
  // Decoding skips what it does not understand, so a faithful round trip is the test.
  z.refine((value) => Buffer.from(value, 'base64').toString('base64') === value, {
    error: 'Expected standard base64, with its padding and without line breaks.',
  }),
);

const priority = integer(0, 9);
const timeToLiveMs = integer(0, limits.lifetimeMs);
export const delayMs = integer(0, limits.delayMs);
export const correlationId = text(limits.headerLength);

const body = {
  body: optional('A text body.', z.string().check(wellFormed)),
  bodyBase64: optional('A binary body.', base64),
};

const traceparent = z
  .string()
  .check(
    z.regex(
      /^(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-[!-~]{0,200})?$/,
      { error: 'Expected a W3C traceparent.' },
    ),
  );
const tracestate = z
  .string()
  .check(z.regex(/^[ -~]{1,512}$/, { error: 'Expected a W3C tracestate.' }));
const trace = optional('Traces this message wherever it goes.', choice(traceLevels));

const headers = {
  topic: optional('On a topic space, what the publication is about.', topicText),
  correlationId: optional('Ties related messages together.', correlationId),
  type: optional('The kind of message: JMSType.', text(limits.headerLength)),
  contentType: optional('The media type of the body.', text(limits.headerLength)),
  format: mqFormat,
  groupId: optional('The order group, under `orderScope: group`.', text(limits.headerLength)),
  replyTo: optional('Where the consumer should reply.', destinationName),
  traceparent: optional("W3C trace context. Default: the request's header.", traceparent),
  tracestate: optional('Goes with `traceparent`.', tracestate),
};

const reliability = optional("Default: the destination's.", choice(reliabilities));

const paths = {
  forwardRoutingPath: optional('The destinations that it goes on to, in order.', routingPath),
  reverseRoutingPath: optional('The way back. A reply walks it from its end.', routingPath),
};

/** What a message is made of, apart from how it is to be delivered. */
export const contentFields = {
  ...body,
  properties: optional('Typed values that selectors can read.', properties),
  ...headers,
  ...paths,
};

type Contents = Partial<Record<'body' | 'bodyBase64' | 'replyTo' | 'reverseRoutingPath', unknown>>;

export const contentChecks = [
  z.refine<Contents>(
    (message) => (message.body === undefined) !== (message.bodyBase64 === undefined),
    {
      error: 'Give either "body" or "bodyBase64".',
    },
  ),
  z.refine<Contents>((message) => !(message.replyTo && message.reverseRoutingPath), {
    error: 'Give "replyTo" or "reverseRoutingPath", but not both.',
  }),
];

export const outgoingMessage = fields({
  ...contentFields,
  priority: optional("9 is first. Default: the destination's `defaultPriority`.", priority),
  reliability,
  trace,
  timeToLiveMs: optional('Expires this long after it is sent. 0 is never.', timeToLiveMs),
  delayMs: optional('Is not delivered for this long.', delayMs),
  retain: optional(
    'Also keeps this publication for later subscriptions to its topic.',
    z.boolean(),
  ),
}).check(...contentChecks);

const producer = {
  producer: optional(
    'Names this sender: it keeps to one queue point, and `noLocal` knows it.',
    text(limits.nameLength),
  ),
  engine,
  targetClient,
  after: optional("The id of this producer's last message, which these must follow.", messageId),
};

export const outgoingMessages = batch(outgoingMessage, 'messages');

export const sendRequest = fields({ messages: outgoingMessages, ...producer });

export const rawSendQuery = fields({
  properties: optional(
    'A JSON object of typed values.',
    prepared((given) => (typeof given === 'string' ? parseProperties(given) : given), properties),
  ),
  priority: optional('9 is first.', fromQuery(priority)),
  reliability,
  trace,
  timeToLiveMs: optional('Expires this long after it is sent.', fromQuery(timeToLiveMs)),
  delayMs: optional('Is not delivered for this long.', fromQuery(delayMs)),
  retain: optional('Also keeps this publication for later subscriptions.', fromQuery(z.boolean())),
  ...headers,
  ...producer,
});

const discarded = described('How many messages were dropped to make room, or shed.', z.int());

export const sendAnswer = z.object({ messages: z.array(z.object({ id: messageId })), discarded });

export const rawSendAnswer = z.object({ id: messageId, discarded });

const failure = z.object({
  reason: described('The number that selectors see as JMS_IBM_ExceptionReason.', z.int()),
  code: described('The name of that reason.', z.string()),
  detail: z.string(),
  bus: optional('The bus of that destination, if it is another.', z.string()),
  destination: described('Where the message was, or was going.', z.string()),
  subscription: optional('Its subscription there.', z.string()),
  at: time,
});

export const exceptionDetails = z.object({
  ...failure.shape,
  queuePoint: optional('Where it was, on a queue with several points.', z.string()),
  inTransit: optional('It had not arrived there, so a redrive sends it anew.', z.boolean()),
  forwardRoutingPath: optional('What was left of its path.', z.array(destinationName)),
  topic: optional('The topic that it was to be published on.', topicText),
  bridged: optional('It is the copy that a bridge or `deliverTo` made.', z.boolean()),
  dueAt: optional('When its delay was to end.', time),
  failedDeliveries: z.int(),
  latest: optional(
    'Why it has moved again since. The other fields tell of the first time.',
    failure,
  ),
});

export const shownMessage = z.object({
  id: messageId,
  ...body,
  properties,
  priority,
  reliability: z.enum(reliabilities),
  sentAt: time,
  expiresAt: z.optional(time),
  ...headers,
  forwardRoutingPath: paths.forwardRoutingPath,
  reverseRoutingPath: optional(
    'The way back. A reply walks it from its end.',
    z.array(destinationName),
  ),
  retained: optional('It was retained before this subscription was made.', z.boolean()),
  exception: optional('Why the message is on an exception destination.', exceptionDetails),
});

export type OutgoingMessage = z.output<typeof outgoingMessage>;
export type SendRequest = z.output<typeof sendRequest>;
export type SendAnswer = z.output<typeof sendAnswer>;
export type ExceptionDetails = z.output<typeof exceptionDetails>;
export type ShownMessage = z.output<typeof shownMessage>;

/** From headers or attributes. As the standard asks, what is not valid there is ignored. */
export function traceContextIn(given: Record<string, unknown>) {
  const parent =
    given.traceparent === undefined ? undefined : traceparent.safeParse(given.traceparent).data;
  return parent
    ? { traceparent: parent, tracestate: tracestate.safeParse(given.tracestate).data }
    : undefined;
}
