import { useState } from 'preact/hooks';
import { useLoad } from '../api/hooks.ts';
import type { PagePath } from '../api/page-paths.ts';
import { busOf } from '../api/page-paths.ts';
import { href } from '../ui/route.ts';
import { Loaded } from '../ui/states.tsx';
import { number, words } from '../ui/words.ts';
import { type Graph, idOf, type Node } from './graph.ts';
import { loadTopology } from './load.ts';

interface Props {
  graph: Graph;
  bus: PagePath;
  side: 'from' | 'to';
  node: Node;
  /** The way from the centre, so that a loop is drawn once. */
  trail: string[];
}

const AT_FIRST = 8;

function Branch({ how, ...props }: Props & { how: string }) {
  const { graph, bus, side, node, trail } = props;
  const [isOpen, setOpen] = useState(false);
  const hasMore = !trail.includes(node.id) && graph.neighbours(node, side).length > 0;
  return (
    <li class={how === 'failures' ? 'failing' : ''}>
      <div class="node">
        <div>
          <small>
            {words(node.kind)} · {how}
          </small>
          {node.path ? <a href={href([...bus, ...node.path])}>{node.name}</a> : node.name}
        </div>
        {hasMore && (
          <button
            type="button"
            aria-expanded={isOpen}
            aria-label={`Expand ${node.name}`}
            onClick={() => setOpen(!isOpen)}
          >
            {isOpen ? '−' : '+'}
          </button>
        )}
      </div>
      {isOpen && <Branches {...props} />}
    </li>
  );
}

function Branches(props: Props) {
  const { graph, side, node, trail } = props;
  const [most, setMost] = useState(AT_FIRST);
  const all = graph.neighbours(node, side);
  return (
    <ul class={side} aria-label={side === 'from' ? `Into ${node.name}` : `Out of ${node.name}`}>
      {all.slice(0, most).map((next, index) => (
        <Branch key={index} {...props} {...next} trail={[...trail, node.id]} />
      ))}
      {all.length === 0 && (
        <li>
          <div class="node none">Nothing is configured</div>
        </li>
      )}
      {all.length > most && (
        <li>
          <button type="button" onClick={() => setMost(most + 50)}>
            {number(all.length - most)} more
          </button>
        </li>
      )}
    </ul>
  );
}

export function Topology({ path }: { path: PagePath }) {
  return (
    <Loaded from={useLoad(path, () => loadTopology(path))}>
      {({ graph, hidden }) => {
        const node = graph.nodes.get(idOf(path.slice(2)));
        const shared = node && { graph, node, bus: busOf(path), trail: [] };
        return (
          <>
            {hidden.length > 0 && (
              <p class="notice warn">
                Your roles do not let you see these, so they are left out: {hidden.join(', ')}.
              </p>
            )}
            {shared && (
              <div class="card scroll">
                <div class="topology">
                  <Branches {...shared} side="from" />
                  <div class="node centre">
                    <div>
                      <small>{words(node.kind)}</small>
                      {node.name}
                    </div>
                  </div>
                  <Branches {...shared} side="to" />
                </div>
              </div>
            )}
            <p class="muted">
              Messages go from left to right. Applications are the users and groups that have been
              granted the role.
            </p>
          </>
        );
      }}
    </Loaded>
  );
}
