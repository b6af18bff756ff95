import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Node, schedule } from '../../shared/api/definitions/graph.ts';

const nodesOf = (count) => Array.from({ length: count }, (_, id) => new Node(0, 0, { id }));

function reachable(start) {
  const reached = new Set([start]);
  for (const node of reached) for (const next of node.follows) reached.add(next);
  return reached;
}

test('each task comes once, and after all that it waits for outside its own loop', () => {
  const edges = fc.array(fc.tuple(fc.nat(11), fc.nat(11)), { maxLength: 24 });
  fc.assert(
    fc.property(edges, (pairs) => {
      const nodes = nodesOf(12);
      for (const [from, to] of pairs) nodes[from].follows.push(nodes[to]);
      const { waves } = schedule(nodes);
      const waveOf = (one) => waves.findIndex((wave) => wave.some(({ node }) => node === one));
      expect(
        waves
          .flat()
          .map(({ task }) => task.id)
          .sort((a, b) => a - b),
      ).toEqual([...nodes.keys()]);
      for (const node of nodes)
        for (const need of reachable(node))
          if (!reachable(need).has(node)) expect(waveOf(need)).toBeLessThan(waveOf(node));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a chain can be longer than the call stack is deep', () => {
  const nodes = nodesOf(50_000);
  for (const [index, node] of nodes.slice(1).entries()) nodes[index].requires.push(node);
  expect(schedule(nodes).waves).toHaveLength(50_000);
});
