import { literal } from '../../shared/api/values/selector-text.ts';
import { limits } from '../../shared/limits.ts';
import { optional, text } from '../../shared/validation/fields.ts';
import type { Version } from './descriptor.ts';
import { correlationIdsMeant, idsMeant } from './descriptor.ts';

// Which messages a get or a browse asks for.

export const selection = {
  messageId: optional('48 hex digits.', text(64)),
  correlationId: optional('48 hex digits or, from v3, text.', text(limits.headerLength)),
};

export function criteriaIn(
  query: { messageId?: string; correlationId?: string },
  version: Version,
) {
  const forms = correlationIdsMeant(query.correlationId, version);
  const selector = `JMSCorrelationID IN (${forms.map(literal)})`;
  return {
    ids: idsMeant(query.messageId),
    ...(forms.length > 1 ? { selector } : { correlationId: forms[0] }),
  };
}
