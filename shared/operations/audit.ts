import { type AuditEntry, auditSlot, auditSparingly, isAuditing } from '../access/audit-trail.ts';
import { type Broker, tolerate } from '../broker.ts';
import { BrokerError, hasCode, statusOfCode } from '../errors.ts';
import type { Audit, AuditDetails, Call, Operation } from './operation.ts';

/** What the audit trail keeps of how a call came. */
export interface CallSource {
  sourceIp?: string;
  /** The call as its protocol names it, with any names that the operation does not take. */
  calledAs?: { action: string; params: Record<string, string> };
}

type Called = Pick<Call, 'broker' | 'caller' | 'params'>;

function entryFor(
  name: string,
  { caller, params }: Called,
  { sourceIp, calledAs }: CallSource,
): Omit<AuditEntry, 'outcome'> {
  const own = params as Record<string, string>;
  const { bus: _, ...names } = { ...calledAs?.params, ...own };
  // Somebody may have put a key where its id belongs.
  const resource = Object.fromEntries(
    Object.entries(names).map(([name, value]) => [name, value.replace(/^bw_.{40,}/, 'bw_…')]),
  );
  const action = calledAs?.action ?? name;
  return { user: caller.user, keyId: caller.key?.id, sourceIp, action, bus: own.bus, resource };
}

export const auditUnknownCaller = (broker: Broker, { sourceIp }: CallSource) =>
  auditSparingly(broker, {
    action: 'authenticate',
    outcome: 'refused',
    code: 'Unauthenticated',
    sourceIp,
  });

export function auditRefusal(
  { name }: Pick<Operation, 'name'>,
  call: Called,
  source: CallSource,
  { code, message }: BrokerError,
): Promise<void> {
  const entry = entryFor(name, call, source);
  return auditSparingly(
    call.broker,
    { ...entry, outcome: 'refused', code, detail: message },
    message,
  );
}

async function stateBefore<Params, Input>(
  audit: Pick<Audit<Params, Input>, 'before'>,
  call: Call<Params, Input>,
) {
  try {
    return await audit.before?.(call);
  } catch (error) {
    if (!(error instanceof BrokerError && statusOfCode[error.code] === 404)) throw error;
    return undefined;
  }
}

/** The record comes first, so no change goes without one. */
export async function runAudited<Params, Input, Output>(
  operation: Operation<Params, Input, Output>,
  audit: Audit<Params, Input, Output>,
  call: Call<Params, Input>,
  source: CallSource,
): Promise<Output> {
  const { broker } = call;
  const input = call.input as { dryRun?: boolean };
  const entry = entryFor(operation.name, call, source);
  const isOn = audit.always || (await isAuditing(broker, entry.bus));
  if (!isOn || input.dryRun) return operation.run(call);

  const before = await stateBefore(audit, call);
  const slot = auditSlot(broker);
  const complete = (work: Promise<unknown>) => tolerate(broker, 'complete an audit record', work);
  await slot.write({ ...entry, outcome: 'unknown' });
  const more: AuditDetails = {};
  let output: Output;
  try {
    output = await operation.run({ ...call, alsoAudit: (details) => Object.assign(more, details) });
  } catch (error) {
    // A refusal is recorded as all refusals are. After any other fault, the change may yet have been made.
    if (hasCode(error, 'Forbidden', 'Unauthenticated')) await complete(slot.withdraw());
    else if (error instanceof BrokerError && statusOfCode[error.code] < 500)
      await complete(slot.write({ ...entry, outcome: 'failed', code: error.code }));
    throw error;
  }
  const details = audit.details(input, output, before);
  await complete(slot.write({ ...entry, ...details, ...more, outcome: 'done' }));
  return output;
}
