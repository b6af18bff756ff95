import type { StoredMessage } from '../messages/message.ts';
import { compileSelector } from './evaluate.ts';
import { lookupIn } from './identifiers.ts';
import { type Expression, parseSelector } from './parse.ts';

export interface Filter {
  matches(message: StoredMessage): boolean;
  /** Set if only messages with this correlation id can match, so that an index may serve. */
  correlationId?: string;
}

export const EVERYTHING: Filter = { matches: () => true };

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
    correlationId: correlationId ?? requiredCorrelationId(expression),
    matches: (message) =>
      (correlationId === undefined || message.content.correlationId === correlationId) &&
      (!ids || ids.has(message.content.id)) &&
      (!selects || selects(lookupIn(message))),
  };
}
