import type { SubscriptionView } from '../../shared/api/schemas/destinations.ts';
import type { Diagnosis } from '../../shared/api/schemas/diagnosis.ts';
import { get, getAll, isRefusal, type Place } from '../api/call.ts';
import { busOf, type Destination, destinationAt } from '../api/places.ts';
import { type Configured, graphOf } from './graph.ts';

/** Reads the lists, not the definitions: they have what policies add, and need a lesser role. */
export async function survey(place: Place) {
  const bus = busOf(place);
  const hidden = new Set<string>();
  const allowed = <Item>(what: string, items: Promise<Item[]>) =>
    items.catch((error): Item[] => {
      if (!isRefusal(error, 'Forbidden')) throw error;
      hidden.add(what);
      return [];
    });
  const listed = <Kind extends 'bridges' | 'mediations' | 'grants'>(kind: Kind) =>
    allowed(kind, getAll<Configured[Kind][number]>([...bus, kind]));

  const [destinations, bridges, mediations, grants] = await Promise.all([
    getAll<Destination>([...bus, 'destinations']),
    listed('bridges'),
    listed('mediations'),
    listed('grants'),
  ]);
  const subscriptions: Configured['subscriptions'] = [];
  for (const { name: topicSpace } of destinations.filter(({ type }) => type === 'topicSpace')) {
    const some = getAll<SubscriptionView>([...destinationAt(bus, topicSpace), 'subscriptions']);
    for (const one of await allowed('subscriptions', some))
      subscriptions.push({ ...one, topicSpace });
  }
  // The picture is worth having even where a broken alias has no diagnosis.
  const attached = await get<Diagnosis>([...place, 'diagnosis']).then(
    (answer) => answer.consumers,
    () => [],
  );
  const consumers = attached.map(({ name }) => ({ name, place: place.slice(2) }));
  return {
    graph: graphOf({ destinations, subscriptions, bridges, mediations, grants, consumers }),
    hidden: [...hidden],
  };
}
