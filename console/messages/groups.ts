import type { BrowsedMessage } from '../../shared/inspection/schemas.ts';
import type { ExceptionDetails } from '../../shared/messages/schemas.ts';

const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** The selector of the messages that failed on a destination, or on one of its subscriptions. */
export const fromOrigin = ({
  destination,
  subscription,
}: {
  destination: string;
  subscription?: string;
}) =>
  `JMS_IBM_ExceptionProblemDestination = ${literal(destination)} AND ` +
  `JMS_IBM_ExceptionProblemSubscription ${subscription ? `= ${literal(subscription)}` : 'IS NULL'}`;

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
    const selector = `${fromOrigin(exception)} AND JMS_IBM_ExceptionReason = ${exception.reason}`;
    const { count = 0, latest = exception } = groups.get(selector) ?? {};
    groups.set(selector, {
      selector,
      count: count + 1,
      latest: exception.at > latest.at ? exception : latest,
    });
  }
  return [...groups.values()].sort((a, b) => b.count - a.count);
}
