import { Busway } from '../../client/index.ts';

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** All that a broker shows of what it has stored. */
export async function contentsOf(connection) {
  const busway = new Busway(connection);
  const messages = {};
  for (const { name, type } of await all(busway.destinations())) {
    if (type === 'queue' || type === 'link') messages[name] = await all(busway.queue(name).dump());
    if (type !== 'topicSpace') continue;
    const space = busway.topicSpace(name);
    for (const one of await all(space.subscriptions()))
      messages[`${name}/${one.name}`] = await all(space.subscription(one.name).dump());
  }
  const trace = await all(busway.trace({ correlationId: 'order 4711' }));
  return {
    definitions: await busway.definitions().export(),
    messages,
    audit: await all(busway.audit({ all: true })),
    trace,
  };
}
