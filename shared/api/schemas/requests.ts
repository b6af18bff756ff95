import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import { described, fields, integer, optional } from '../../validation/fields.ts';
import { receivedMessage } from './delivery.ts';
import { engine, outgoingMessage } from './messages.ts';
import { targetClient } from './mq.ts';

export const requestBody = fields({
  message: outgoingMessage,
  waitMs: optional('How long to wait for the reply. Default 25000.', integer(0, limits.waitMs)),
  engine,
  targetClient,
});

export type RequestBody = z.output<typeof requestBody>;

export const replyAnswer = z.object({
  ...receivedMessage.shape,
  queue: described(
    'Where it was collected. If it has a receipt, acknowledge it there.',
    z.string(),
  ),
});

export type ReplyAnswer = z.output<typeof replyAnswer>;
