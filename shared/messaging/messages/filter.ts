import { compileSelector } from '../../api/selectors/evaluate.ts';
import { type Expression, parseSelector } from '../../api/selectors/parse.ts';
import type { Chunk } from '../../storage/chunk.ts';
import type { StoredMessage } from '../../storage/message.ts';
import { lookupIn } from './identifiers.ts';

export interface Filter {
  matches(message: StoredMessage): boolean;
  /** The same for the same criteria. */
  name?: string;
  /** Rules a message out by its labels, so that its payload need not be read. */
  mayMatch?(chunk: Chunk, slot: number): boolean;
  /** Whether `mayMatch` is the whole answer for this chunk. */
  isDecided?(chunk: Chunk): boolean;
  /** Set if only messages with this correlation id can match, so that an index may serve. */
  correlationId?: string;
}

export const EVERYTHING: Filter = { matches: () => true };

/** What passes both. Of the first, only `matches` counts. */
export const narrowed = (filter: Filter | undefined, by: Filter | undefined): Filter | undefined =>
  filter && by
    ? { ...by, isDecided: undefined, matches: (one) => by.matches(one) && filter.matches(one) }
    : (filter ?? by);

function requiredCorrelationId(expression: Expression | undefined): string | undefined {
  if (expression?.kind === 'and')
    return expression.operands.map(requiredCorrelationId).find(Boolean);
  if (expression?.kind !== 'compare' || expression.operator !== '=') return undefined;
  const { left, right } = expression;
  const isHeader = left.kind === 'identifier' && left.name === 'JMSCorrelationID';
  return isHeader && right.kind === 'literal' && typeof right.value === 'string'
    ? right.value
    : undefined;
}

/** A message must meet all that is given. Undefined if nothing is. */
export function compileFilter(given: {
  selector?: string;
  correlationId?: string;
  ids?: string[];
}): Filter | undefined {
  const { correlationId } = given;
  const expression = given.selector === undefined ? undefined : parseSelector(given.selector);
  const selects = expression && compileSelector(expression);
  const ids = given.ids && new Set(given.ids);
  if (!selects && !ids && correlationId === undefined) return undefined;
  return {
    name: `${correlationId}\n${given.selector}`,
    correlationId: correlationId ?? requiredCorrelationId(expression),
    matches: (message) =>
      (correlationId === undefined || message.content.correlationId === correlationId) &&
      (!ids || ids.has(message.content.id)) &&
      (!selects || selects(lookupIn(message))),
  };
}
