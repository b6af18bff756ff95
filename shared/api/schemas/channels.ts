import * as z from 'zod/mini';
import { DAY_MS, limits } from '../../limits.ts';
import {
  described,
  editable,
  fields,
  fromQuery,
  integer,
  optional,
} from '../../validation/fields.ts';
import { paging } from '../../validation/paging.ts';
import { filter } from './delivery.ts';
import { shownMessage } from './messages.ts';

const channelSettings = {
  retentionMs: described('How long listeners can still read a message.', integer(100, 14 * DAY_MS)),
  maxBytesPerSecond: described('Publishers are slowed to this rate.', integer(1)),
};

export const channelView = z.object({ name: z.string(), ...channelSettings });
export const channelEdit = editable(channelSettings, channelView);

export const listenQuery = fields({
  cursor: optional('From the last answer. Left out, listening starts now.', z.string()),
  limit: paging.limit,
  waitMs: optional(
    'How long to wait for a message. Default 0.',
    fromQuery(integer(0, limits.waitMs)),
  ),
  selector: filter.selector,
});

export const listenAnswer = z.object({
  messages: z.array(shownMessage),
  missed: described('How many passed their retention before this listener got to them.', z.int()),
  cursor: z.string(),
});

export type ChannelView = z.output<typeof channelView>;
export type ChannelSettings = Partial<Omit<ChannelView, 'name'>>;
export type ListenQuery = z.output<typeof listenQuery>;
export type ListenAnswer = z.output<typeof listenAnswer>;
