import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import {
  batch,
  described,
  fields,
  integer,
  name,
  optional,
  pointName,
  text,
} from '../../validation/fields.ts';
import { destinationName } from '../values/destination-name.ts';
import { presentation } from '../values/mq-options.ts';
import {
  correlationId,
  delayMs,
  engine,
  outgoingMessages,
  sendAnswer,
  shownMessage,
} from './messages.ts';
import { targetClient } from './mq.ts';

export const DEFAULT_LEASE_MS = 30_000;

const receipt = text(2048);
const receipts = batch(receipt, 'receipts');
const leaseMs = optional(
  'How long the lease lasts from now. Default 30000.',
  integer(1, limits.leaseMs),
);

export const filter = {
  selector: optional('A JMS selector. Only messages that match it count.', z.string()),
  correlationId: optional('Only messages with this correlation id count.', correlationId),
};

export const queuePoint = optional('Only this queue point: NAME@ENGINE.', pointName);

export const receiveRequest = fields({
  max: optional('The most messages to return. Default 1.', integer(1, limits.batchMessages)),
  waitMs: optional('How long to wait for the first. Default 0.', integer(0, limits.waitMs)),
  leaseMs,
  ...filter,
  cursor: optional('Goes on with a search that was cut short.', text(2048)),
  consumer: optional('Names this consumer. An exclusive queue requires it.', name),
  engine,
  queuePoint,
  ...presentation,
  ack: optional('Receipts to acknowledge first.', batch(receipt, 'receipts', 0)),
  autoAck: optional('Acknowledges before answering: at most once.', z.boolean()),
  busy: optional(
    'The consumer has other messages in hand, so a lapse ends no attempts.',
    z.boolean(),
  ),
});

export const receivedMessage = z.object({
  ...shownMessage.shape,
  deliveryCount: described('1 the first time, and one more after each failure.', z.int()),
  receipt: optional('Settles the message. Absent under `autoAck`.', z.string()),
});

const lost = described('The receipts that were no longer held.', z.array(z.string()));

export const receiveAnswer = z.object({
  messages: z.array(receivedMessage),
  lost,
  cursor: optional('The search was cut short. Send this back to go on.', z.string()),
  ordered: optional(
    'The batch is under strict order: a nack gives back all behind it too.',
    z.boolean(),
  ),
  isolated: optional(
    'This one message is at its last attempt. Handle it with no other in hand, since a crash is held against it.',
    z.boolean(),
  ),
  consumerTimeoutMs: optional(
    'Where silence costs a consumer its place, how long it may last.',
    z.int(),
  ),
});

export const ackRequest = fields({ receipts });

export const nackRequest = fields({
  receipts,
  delayMs: optional("The wait before redelivery. Default: the destination's.", delayMs),
  reason: optional(
    'Shown if the message goes to an exception destination.',
    text(limits.headerLength, 0),
  ),
});

export const extendRequest = fields({ receipts, leaseMs });

export const settleAnswer = z.object({ lost });

export const transactionRequest = fields({
  ack: z.optional(
    batch(
      fields({ destination: destinationName, subscription: z.optional(name), receipts }),
      'acknowledgements',
      0,
    ),
  ),
  send: z.optional(
    batch(
      fields({ destination: destinationName, messages: outgoingMessages, targetClient }),
      'sends',
      0,
    ),
  ),
  engine,
});

export const transactionAnswer = z.object({
  send: described('An answer for each send, in order.', z.array(sendAnswer)),
});

export type ReceiveRequest = z.output<typeof receiveRequest>;
export type ReceivedMessage = z.output<typeof receivedMessage>;
export type ReceiveAnswer = z.output<typeof receiveAnswer>;
export type TransactionRequest = z.output<typeof transactionRequest>;
export type TransactionAnswer = z.output<typeof transactionAnswer>;
