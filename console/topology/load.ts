import { BuswayError } from '../../client/admin/error.ts';
import type { Listing } from '../../client/admin/listing.ts';
import { clientOf, sourceOf } from '../api/client.ts';
import type { PagePath } from '../api/page-paths.ts';
import { type Configured, graphOf } from './graph.ts';

/** Reads the lists, not the definitions: they have what policies add, and need a lesser role. */
export async function loadTopology(path: PagePath) {
  const client = clientOf(path);
  const hidden = new Set<string>();
  const allowed = <Item>(what: string, items: Listing<Item>) =>
    items.all().catch((error): Item[] => {
      if (!(error instanceof BuswayError && error.code === 'Forbidden')) throw error;
      hidden.add(what);
      return [];
    });

  const [destinations, bridges, mediations, grants] = await Promise.all([
    client.destinations().all(),
    allowed('bridges', client.bridges()),
    allowed('mediations', client.mediations()),
    allowed('grants', client.grants()),
  ]);
  const subscriptions: Configured['subscriptions'] = [];
  for (const { name: topicSpace } of destinations.filter(({ type }) => type === 'topicSpace')) {
    const some = client.destination(topicSpace).subscriptions();
    for (const one of await allowed('subscriptions', some))
      subscriptions.push({ ...one, topicSpace });
  }
  // The picture is worth having even where a broken alias has no diagnosis.
  const attached = await sourceOf(path)
    .diagnose()
    .then(
      (answer) => answer.consumers,
      () => [],
    );
  const consumers = attached.map(({ name }) => ({ name, path: path.slice(2) }));
  return {
    graph: graphOf({ destinations, subscriptions, bridges, mediations, grants, consumers }),
    hidden: [...hidden],
  };
}
