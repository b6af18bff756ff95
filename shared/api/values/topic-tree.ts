import { ANY_LEVELS, ONE_LEVEL, type TopicPattern } from './topic-syntax.ts';

class Branch<T> {
  readonly children = new Map<TopicPattern[number], Branch<T>>();
  readonly values: T[] = [];
  /** Whether it stands for "any levels", and so can take one more and stay where it is. */
  loops = false;
}

/** Patterns in a tree. A match visits only the branches that fit the topic, however many others there are. */
export class TopicTree<T> {
  readonly #root = new Branch<T>();

  add(pattern: TopicPattern, value: T): void {
    let branch = this.#root;
    for (const part of pattern) {
      const child = branch.children.get(part) ?? new Branch<T>();
      child.loops = part === ANY_LEVELS;
      branch.children.set(part, child);
      branch = child;
    }
    branch.values.push(value);
  }

  match(levels: string[]): T[] {
    let reached = new Set<Branch<T>>();
    const reach = (branch: Branch<T> | undefined) => {
      for (let next = branch; next; next = next.children.get(ANY_LEVELS)) reached.add(next);
    };
    reach(this.#root);
    for (const level of levels) {
      const before = reached;
      reached = new Set();
      for (const branch of before) {
        if (branch.loops) reach(branch);
        reach(branch.children.get(level));
        reach(branch.children.get(ONE_LEVEL));
      }
    }
    return [...reached].flatMap(({ values }) => values);
  }
}
