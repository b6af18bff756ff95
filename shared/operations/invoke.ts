import type { Caller } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { BrokerError } from '../errors.ts';
import { paced } from '../ports/pace.ts';
import { parse } from '../validation/parse.ts';
import { readJsonBody } from '../validation/request-body.ts';
import { auditRefusal, auditUnknownCaller, type CallSource, runAudited } from './audit.ts';
import { authorize } from './authorize.ts';
import { withoutHiddenNames } from './hide-names.ts';
import type { Call, CallOptions, Operation } from './operation.ts';

/** An input that is yet to be validated. `subject` names it in an error. */
export type GivenInput = { value: unknown; subject?: string } | { json: string };

export interface Invocation extends CallOptions, CallSource {
  /** From `identify`. Only the broker's own functions name one themselves. */
  caller: Caller;
  params?: Record<string, string | undefined>;
  input?: unknown;
  /** In place of `input`. It is called only once the caller is authorized, so nobody else can make the broker read. */
  readInput?(): Promise<GivenInput>;
  /** Waits for an input that is still on its way. The caller is then authorized again. */
  awaitUpload?(): Promise<void>;
}

/** As JSON would. In an edit, a field that is there and has no value would clear its setting. */
const withoutUndefined = (given: unknown) =>
  typeof given === 'object' && given !== null && Object.values(given).includes(undefined)
    ? Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined))
    : given;

/** Nothing here outlives the call, so one that then waits keeps no text of its request. */
async function validInput<Input>(
  broker: Broker,
  { input: schema }: Pick<Operation<unknown, Input>, 'input'>,
  { input = {}, readInput }: Invocation,
): Promise<Input> {
  const given = readInput ? await readInput() : { value: input };
  return 'json' in given
    ? ((await paced(broker, readJsonBody(schema, given.json))) as Input)
    : parse(schema, withoutUndefined(given.value), given.subject ?? 'The request');
}

/**
 * The only way in. It authorizes, validates, audits and runs a call, whatever protocol has brought it. The protocol
 * bounds the size of its requests, changes neither the input nor the output, and shows only a `BrokerError`.
 */
export async function invoke<Params, Input, Output>(
  broker: Broker,
  operation: Operation<Params, Input, Output>,
  invocation: Invocation,
): Promise<Output> {
  const { caller } = invocation;
  // Exactly the operation's own, or a role on some destination could pass for one on its bus.
  const params = parse(operation.params, withoutUndefined(invocation.params ?? {}), 'The names');
  const names = params as Record<string, string>;
  try {
    await authorize(broker, caller, operation.access, names);
    if (invocation.awaitUpload) {
      const authorizedAt = broker.clock.now();
      await invocation.awaitUpload();
      if (broker.clock.now() > authorizedAt)
        await authorize(broker, caller, operation.access, names);
    }
    const input = await validInput(broker, operation, invocation);
    const call: Call<Params, Input> = { broker, caller, params, input, options: invocation };
    return await (operation.audit
      ? runAudited(operation, operation.audit, call, invocation)
      : operation.run(call));
  } catch (error) {
    if (!(error instanceof BrokerError) || error.cause) throw error;
    if (error.code === 'Unauthenticated') await auditUnknownCaller(broker, invocation);
    if (error.code === 'Forbidden')
      await auditRefusal(operation, { broker, caller, params }, invocation, error);
    throw await withoutHiddenNames(broker, caller, names, error);
  }
}
