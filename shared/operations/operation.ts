import * as z from 'zod/mini';
import type { AuditEntry } from '../access/audit-trail.ts';
import type { ShownMessage } from '../api/schemas/messages.ts';
import type { Caller } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import type { Connection } from '../ports/connection.ts';
import type { Preconditions } from '../records/edits.ts';
import { fields, name } from '../validation/fields.ts';
import type { Access } from './access.ts';

/** What a protocol knows of a call, besides its caller, its names and its input. */
export interface CallOptions {
  idempotencyKey?: string;
  /** W3C trace context. What is not valid is ignored. */
  traceContext?: { traceparent?: string; tracestate?: string };
  preconditions?: Preconditions;
  connection?: Connection;
  /** Throws if the protocol cannot carry this message, which then stays on its queue. */
  checkMessage?(message: ShownMessage): void;
}

/** A call that has been authorized and validated. */
export interface Call<Params = unknown, Input = unknown> {
  broker: Broker;
  caller: Caller;
  params: Params;
  input: Input;
  options: CallOptions;
  /** Adds to the call's audit record, if it has one. */
  alsoAudit?(details: AuditDetails): void;
}

export type AuditDetails = Pick<AuditEntry, 'before' | 'after' | 'criteria' | 'count'>;

export interface Audit<Params = unknown, Input = unknown, Output = unknown> {
  /** It decides who may do what, or works an audit switch. So it is recorded even while the trail is off. */
  always?: boolean;
  /** Reads what the call is about to change. */
  before?(call: Call<Params, Input>): Promise<object | undefined>;
  details(input: object, output: Output, before: object | undefined): AuditDetails;
}

/** One thing that a caller can ask of the broker, in any protocol. Only `invoke` runs one. */
export interface Operation<Params = unknown, Input = unknown, Output = unknown> {
  /** Its action in the audit trail, and its id in OpenAPI. */
  name: string;
  summary: string;
  /** The names of what it acts on. `access` is checked on these, before the input is read. */
  params: z.ZodMiniType<Params> & { shape: object };
  access: Access;
  input: z.ZodMiniType<Input>;
  /** Absent where each protocol has its own form of the answer. */
  output?: z.ZodMiniType<Output>;
  /** A refusal for want of a role is recorded in any case. */
  audit: Audit<Params, Input, NoInfer<Output>> | false;
  run(call: Call<Params, Input>): Promise<Output>;
}

export const operation = <Params, Input, Output>(definition: Operation<Params, Input, Output>) =>
  definition;

export const NO_INPUT = fields({});

/** The usual `params`. */
export const ON_THE_DEPLOYMENT = fields({});
export const ON_A_BUS = fields({ bus: name });
/** A policy, transport, channel, bridge, mediation or link. */
export const ON_A_PART = fields({ bus: name, name });
export const ON_A_DESTINATION = fields({ bus: name, destination: name });
export const ON_A_QUEUE_OR_SUBSCRIPTION = fields({
  bus: name,
  destination: name,
  subscription: z.optional(name),
});
