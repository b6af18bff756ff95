/** Some work, and what must come before it. One with no task only gathers what others wait for. */
export class Node<Task> {
  /** It cannot succeed before these. */
  readonly requires: Node<Task>[] = [];
  /** It is not safe before these. In a loop, the ranks decide instead. */
  readonly follows: Node<Task>[] = [];
  /** Done first if it is in a loop of `requires`, after which what requires it need not wait. */
  prelude?: Task;
  readonly task?: Task;
  /** A stage begins when the one before has ended. Nothing waits for a later one. */
  readonly stage: number;
  readonly rank: number;

  constructor(stage: number, rank = 0, task?: Task) {
    this.stage = stage;
    this.rank = rank;
    this.task = task;
  }
}

/** Tasks that can be done at once. */
export type Wave<Task> = { node: Node<Task>; task: Task }[];

const needsOf = <Task>({ requires, follows }: Node<Task>) => requires.concat(follows);

/** Tarjan's strongly connected components, each after all that it needs. A chain can be too long for recursion. */
function* loopsIn<Task>(nodes: Node<Task>[]): Generator<Node<Task>[]> {
  const open: Node<Task>[] = [];
  /** The index in `open`, or infinity once it has been yielded. */
  const indexes = new Map<Node<Task>, number>();
  const path = [{ needs: nodes.toReversed(), index: -1, lowest: -1 }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const next = top.needs.pop();
    if (next) {
      const index = indexes.get(next) ?? open.length;
      top.lowest = Math.min(top.lowest, index);
      if (indexes.has(next)) continue;
      indexes.set(next, open.push(next) - 1);
      path.push({ needs: needsOf(next), index, lowest: index });
      continue;
    }
    path.pop();
    const parent = path.at(-1);
    if (!parent) return;
    parent.lowest = Math.min(parent.lowest, top.lowest);
    if (top.lowest < top.index) continue;
    const loop = open.splice(top.index);
    for (const node of loop) indexes.set(node, Number.POSITIVE_INFINITY);
    yield loop;
  }
}

function* wavesOfLoop<Task>(loop: Node<Task>[]): Generator<Wave<Task>> {
  const waveOf = (nodes: Node<Task>[], part: 'task' | 'prelude') =>
    nodes.map((node) => ({ node, task: node[part] as Task }));
  let waiting = loop.filter(({ task }) => task);
  const missing = new Set(waiting);
  while (waiting.length > 0) {
    const free = waiting.filter(({ requires }) => !requires.some((node) => missing.has(node)));
    if (free.length === 0) {
      const begun = waiting.filter((node) => node.prelude && missing.delete(node));
      // A loop that nothing breaks is the broker's to refuse.
      if (begun.length === 0) return yield waveOf(waiting, 'task');
      yield waveOf(begun, 'prelude');
      continue;
    }
    const lowest = free.reduce((least, { rank }) => Math.min(least, rank), Infinity);
    const next = new Set(free.filter(({ rank }) => rank === lowest));
    yield waveOf([...next], 'task');
    for (const node of next) missing.delete(node);
    waiting = waiting.filter((node) => !next.has(node));
  }
}

/** Every task, as early as it can be, and for each node those that wait for it. */
export function schedule<Task>(nodes: Node<Task>[]) {
  const stages: Wave<Task>[][] = [];
  const ends = new Map<Node<Task>, number>();
  const dependents = new Map<Node<Task>, Node<Task>[]>();
  for (const loop of loopsIn(nodes)) {
    const { stage } = loop[0] as Node<Task>;
    let level = 0;
    for (const node of loop)
      for (const need of needsOf(node)) {
        if (need.stage === stage) level = Math.max(level, ends.get(need) ?? 0);
        if (!dependents.get(need)?.push(node)) dependents.set(need, [node]);
      }
    stages[stage] ??= [];
    for (const wave of wavesOfLoop(loop)) {
      const all = stages[stage][level] ?? [];
      for (const entry of wave) all.push(entry);
      stages[stage][level++] = all;
    }
    for (const node of loop) ends.set(node, level);
  }
  return { waves: stages.flat(), dependents };
}
