import { invalid, quoted } from '../../errors.ts';
import type { TopicSyntax } from '../values/topic-syntax.ts';
import type {
  AliasTerms,
  Connections,
  Placement,
  QueueSettings,
  SubscriptionTerms,
  TopicAccess,
} from './destinations.ts';
import type { LinkTerms } from './links.ts';

/** What is set on a destination itself. */
export type DestinationSettings = Partial<
  QueueSettings &
    SubscriptionTerms &
    Placement &
    TopicAccess &
    AliasTerms &
    LinkTerms &
    Connections & { topicSyntax: TopicSyntax; bridge: { topic?: string } }
>;

export const SCOPES = [
  ['queuePoints', 'useAllQueuePoints', 'points'],
  ['mediationPoints', 'useAllMediationPoints', 'mediationPoints'],
] as const;

/** Only the lists are stored. Where an edit has a list and a true flag, the one that it changes wins. */
export function normalisePointLists(
  alias: string,
  settings: DestinationSettings,
  before: DestinationSettings = {},
): void {
  for (const [list, flag] of SCOPES) {
    const isNew = String(settings[list]) !== String(before[list]);
    // A view that is sent back with its list emptied still has the false flag.
    const isEmptied = settings[list] && before[list];
    if (settings[flag] === false && !settings[list]?.length && !isEmptied) {
      throw invalid(
        `${flag}: To make this false, set ${list} to the points that ${quoted(alias)} may use, each as NAME@ENGINE.`,
      );
    }
    if (!settings[list]?.length || (settings[flag] && !isNew)) delete settings[list];
    delete settings[flag];
  }
}

export const exportsOf = (settings: DestinationSettings) => [
  ...new Set([settings, ...(settings.topicPolicies ?? [])].flatMap((one) => one.export ?? [])),
];
