import type { BrowsedMessage } from '../../shared/api/schemas/inspection.ts';
import type { ExceptionDetails } from '../../shared/api/schemas/messages.ts';
import { fromOrigin, literal } from '../../shared/api/values/selector-text.ts';

export interface Group {
  selector: string;
  count: number;
  latest: ExceptionDetails;
}

/** A group is what its selector matches, so acting on it touches no other group. */
export function groupsOf(messages: BrowsedMessage[]): Group[] {
  const groups = new Map<string, Group>();
  for (const { exception } of messages) {
    if (!exception) continue;
    const bus = `JMS_Busway_ExceptionProblemBus ${exception.bus ? `= ${literal(exception.bus)}` : 'IS NULL'}`;
    const selector = `${fromOrigin(exception)} AND ${bus} AND JMS_IBM_ExceptionReason = ${exception.reason}`;
    const { count = 0, latest = exception } = groups.get(selector) ?? {};
    groups.set(selector, {
      selector,
      count: count + 1,
      latest: exception.at > latest.at ? exception : latest,
    });
  }
  return [...groups.values()].sort((a, b) => b.count - a.count);
}
