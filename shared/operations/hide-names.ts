import { rightsOf } from '../access/rights.ts';
import { mayUse } from '../access/roles.ts';
import type { Caller } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { findBus } from '../catalog/buses.ts';
import { findNamed, findOwn } from '../catalog/open.ts';
import { BrokerError, type ErrorCode } from '../errors.ts';
import { limits } from '../limits.ts';

const QUOTED = /( Did you mean )?("(?:[^"\\]|\\.)*")\??/g;

/** These name whichever queue, subscription or channel is in the way, and quote nothing else. */
const NAMES_OTHERS: ErrorCode[] = ['DestinationFull', 'FlowControlled', 'Unavailable'];

/**
 * The error without the names that this caller has no right to see. They are suggestions, or in the errors above.
 * Other quoted text is the caller's own, and looking that up would tell it what exists.
 */
export async function withoutHiddenNames(
  broker: Broker,
  caller: Caller,
  params: Record<string, string>,
  error: BrokerError,
): Promise<BrokerError> {
  const { code, message, details, cause } = error;
  const bus = params.bus === undefined ? undefined : await findBus(broker, params.bus);
  if (!bus || code === 'Forbidden' || code === 'InvalidSelector') return error;
  const rights = await rightsOf(broker, caller, bus);
  if (rights.onBus('admin')) return error;
  let told = message;
  for (const { 0: whole, 1: suggestion, 2: literal = '', index } of message.matchAll(QUOTED)) {
    const name = literal.slice(1, -1).replace(/\\(.)/g, '$1');
    const isField =
      suggestion && /Unknown field "(?:[^"\\]|\\.)*"\.$/.test(message.slice(0, index));
    if (
      isField ||
      Object.values(params).includes(name) ||
      !(suggestion || NAMES_OTHERS.includes(code))
    )
      continue;
    const isName = name !== '' && name.length <= limits.nameLength;
    const found = isName
      ? ((await findNamed(broker, bus, name)) ?? (await findOwn(broker, bus, name)))
      : undefined;
    if (found && mayUse(rights, found)) continue;
    told = told.replace(
      suggestion ? whole : literal,
      suggestion ? '' : '(a name that you may not see)',
    );
  }
  return told === message ? error : new BrokerError(code, told, { ...details, cause });
}
