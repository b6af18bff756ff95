import { expect, test } from 'vitest';
import { graphOf, idOf } from '../../console/topology/graph.ts';

const SYSTEM = '_SYSTEM.Exception.Destination.main';

const { nodes, neighbours } = graphOf({
  destinations: [
    { name: 'orders', type: 'queue' },
    { name: SYSTEM, type: 'queue' },
    { name: 'events', type: 'topicSpace' },
  ],
  subscriptions: [{ name: 'all', topicSpace: 'events', owner: 'owner' }],
  grants: [
    { user: 'byDefault' },
    { user: 'byPattern', destination: '>' },
    { user: 'byName', destination: SYSTEM },
    { user: 'owner', destination: 'events' },
    { user: 'onTopic', destination: 'events', topic: 'a' },
    { user: 'reader', destination: 'events', subscription: 'all' },
  ].map((grant) => ({ ...grant, role: 'receiver' })),
  bridges: [],
  mediations: [],
  consumers: [],
});

test.for([
  [['orders'], ['byDefault', 'byPattern']],
  [[SYSTEM], ['byName']],
  [['events'], ['byDefault', 'byPattern', 'owner']],
  [
    ['events', 'subscriptions', 'all'],
    ['owner', 'reader'],
  ],
])('the picture of %j shows only those whose grants let them receive', ([place, users]) => {
  const next = neighbours(nodes.get(idOf(['destinations', ...place])), 'to');
  expect(next.filter(({ how }) => how === 'may receive').map(({ node }) => node.name)).toEqual(
    users,
  );
});
