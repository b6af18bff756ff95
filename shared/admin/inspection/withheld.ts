import type { Rights } from '../../access/rights.ts';
import { topicTest } from '../../access/roles.ts';
import { type Finding, found } from '../../api/schemas/diagnosis.ts';
import type { Stats } from '../../api/schemas/inspection.ts';
import { soleTopicOf } from '../../api/values/topic-syntax.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { quoted } from '../../errors.ts';
import { mayDeliver, ownerRights } from '../../messaging/permissions/subscription-owners.ts';
import { commandFor } from './commands.ts';

function mayReadSome(rights: Rights, subscription: Destination, space: Destination): boolean {
  const test = topicTest(rights, 'receiver', space);
  const sole = soleTopicOf(syntaxOf(space), subscription.record.settings.topic);
  const topics = sole === undefined ? ['', ...rights.topicsOf('receiver', space.name)] : [sole];
  return !test || topics.some((topic) => test(topic) !== undefined);
}

/** The copies that a subscription does not get, because its owner lacks a role. */
export async function withheldCopies(
  broker: Broker,
  destination: Destination,
  { discarded: { forbidden = 0 } }: Stats,
): Promise<Finding[]> {
  const rights = destination.space && (await ownerRights(broker, destination));
  if (!destination.space || !rights) return [];
  const getsSome =
    mayReadSome(rights, destination, destination.space) &&
    (!destination.record.settings.deliverTo || (await mayDeliver(broker, destination)));
  if (getsSome && forbidden === 0) return [];
  const owner = `its owner ${quoted(rights.user)}${rights.isDeleted ? ', who has been deleted,' : ''}`;
  const takeOver = `the topic space's administrator can take it over: ${commandFor(destination, 'modify', 'owner=YOUR_NAME')}`;
  return [
    found(
      'copiesWithheld',
      getsSome
        ? `${forbidden} copies have been withheld, since ${owner} lacked the role receiver for them.`
        : `Every copy is withheld, since ${owner} lacks the role receiver for it.`,
      rights.isDeleted ? `If it is to get them, ${takeOver}` : `Grant that role, or ${takeOver}`,
    ),
  ];
}
