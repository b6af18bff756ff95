import { readFileSync } from 'node:fs';
import { compileFilter } from '../../shared/messaging/messages/filter.ts';

export function outcomeOf({ selector, priority = 0, properties, correlationId, type }) {
  const message = {
    priority,
    reliability: 4,
    sentAt: 0,
    failures: 0,
    content: { id: '', properties, correlationId, type },
  };
  try {
    return (compileFilter({ selector })?.matches(message) ?? true) ? 'match' : 'no-match';
  } catch (error) {
    if (error.code !== 'InvalidSelector') throw error;
    return 'invalid';
  }
}

export const readCases = (file) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
