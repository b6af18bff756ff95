import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import {
  described,
  description,
  editable,
  fields,
  integer,
  name,
  optional,
  prepared,
  text,
} from '../../validation/fields.ts';
import { destinationName, routingPath } from '../values/destination-name.ts';
import { contextProperties, properties } from '../values/properties.ts';
import type { Properties } from '../values/property-values.ts';
import type { ShownMessage } from './messages.ts';
import { contentChecks, contentFields, outgoingMessage } from './messages.ts';

const when = optional(
  'Only messages that match this JMS selector. The others go on unchanged.',
  z.string(),
);

const handler = z.discriminatedUnion(
  'type',
  [
    fields({ type: z.literal('setProperties'), when, properties }),
    fields({
      type: z.literal('removeProperties'),
      when,
      names: z.array(text(limits.nameLength)).check(z.maxLength(limits.properties)),
    }),
    fields({
      type: z.literal('filter'),
      when,
      selector: described('Messages that do not match are discarded.', z.string()),
    }),
    fields({
      type: z.literal('reroute'),
      when,
      to: described('Replaces the forward routing path.', routingPath),
    }),
    fields({
      type: z.literal('transport'),
      when,
      transport: described('A function or an endpoint.', name),
    }),
  ],
  { error: 'Expected a type of setProperties, removeProperties, filter, reroute or transport.' },
);

const HANDLER_TYPES = new Map(
  handler.def.options.map(({ shape }) => [
    String(shape.type.def.values[0]).toLowerCase(),
    shape.type.def.values[0],
  ]),
);

const anyCase = (input: unknown) => {
  const { type } = (input ?? {}) as { type?: unknown };
  return typeof type === 'string'
    ? { ...(input as object), type: HANDLER_TYPES.get(type.toLowerCase()) ?? type }
    : input;
};

const mediationSettings = {
  description,
  handlers: described(
    'In the order that they run.',
    z.array(prepared(anyCase, handler)).check(z.maxLength(16)),
  ),
  selector: when,
  contextProperties: described(
    'What its handlers are told, besides each message.',
    contextProperties,
  ),
  batchSize: described(
    'The most messages in one call to a transport. Default 10.',
    integer(1, 100),
  ),
};

export const mediationDefaults = {
  description: '',
  handlers: [],
  contextProperties: {},
  batchSize: 10,
};
export const mediationView = z.object({ name: z.string(), ...mediationSettings });
export const mediationEdit = editable(mediationSettings, mediationView);

/** A handler may send back all that it was shown. What it cannot change is ignored. */
const readOnly = z.optional(z.unknown());

const mediatedMessage = fields({
  ...contentFields,
  priority: z.optional(integer(0, 9)),
  ...{ id: readOnly, sentAt: readOnly, expiresAt: readOnly, reliability: readOnly },
  ...{ retained: readOnly, exception: readOnly },
}).check(...contentChecks);

/** What a function or an endpoint makes of one message. With only an id, it goes on unchanged. */
export const mediationResult = fields({
  id: z.string(),
  message: z.optional(mediatedMessage),
  discard: z.optional(z.boolean()),
  error: z.optional(z.string()),
  context: z.optional(contextProperties),
  send: z.optional(
    z
      .array(fields({ destination: destinationName, message: outgoingMessage }))
      .check(z.maxLength(10)),
  ),
});

export type MediationView = z.output<typeof mediationView>;
export type MediationSettings = Partial<Omit<MediationView, 'name'>>;
export type Handler = z.output<typeof handler>;
export type MediationResult = z.output<typeof mediationResult>;

/** What a function or an endpoint is sent. */
export interface MediationRequest {
  bus: string;
  destination: string;
  mediation: string;
  messages: { message: Omit<ShownMessage, 'replyTo'>; context: Properties }[];
}
