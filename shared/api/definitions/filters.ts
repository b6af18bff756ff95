import { limits } from '../../limits.ts';
import type { TopicSyntax } from '../values/topic-syntax.ts';
import { ANY_LEVELS, isPattern, ONE_LEVEL, parseTopicPattern } from '../values/topic-syntax.ts';
import { TopicTree } from '../values/topic-tree.ts';
import type { Item } from './items.ts';
import { idOf } from './items.ts';
import type { Difference, Step } from './plan.ts';
import { sourceIdOf } from './references.ts';

// Which changes stop copies from being made.

/** A level that no pattern names. */
const OTHER = '\0';

/** Whether one pattern matches all that another does: its shortest topic and its longest. */
function covers(syntax: TopicSyntax, wide?: string, narrow?: string): boolean {
  if (!isPattern(syntax, wide)) return false;
  const tree = new TopicTree<true>();
  tree.add(parseTopicPattern(syntax, wide), true);
  return [0, limits.topicLevels].every((length) => {
    const levels = parseTopicPattern(syntax, narrow).flatMap((level) =>
      level === ANY_LEVELS ? Array(length).fill(OTHER) : level === ONE_LEVEL ? OTHER : level,
    );
    return tree.match(levels).length > 0;
  });
}

/** Whether a subscription or a bridge may miss, after this step, something that it gets before it. */
export function narrows({ item, differences }: Step, before: Map<string, Item>): boolean {
  const old = before.get(idOf(item));
  const source = old && before.get(sourceIdOf(old) ?? '');
  if (!source) return false;
  const { topicSyntax = 'sib' } = source.settings as { topicSyntax?: TopicSyntax };
  return differences.some(({ setting, from, to }) =>
    setting === 'topic'
      ? !covers(topicSyntax, to as string, from as string)
      : Boolean(to) && ['selector', 'source', 'noLocal'].includes(setting),
  );
}

/** A selector that matches what the old one and the new one do, if the copies are otherwise the same. */
export function widened({ differences }: Step): Difference | undefined {
  const [only, other] = differences.filter(({ setting }) =>
    ['selector', 'topic', 'source', 'target', 'deliverTo'].includes(setting),
  );
  if (other || only?.setting !== 'selector' || !only.from || !only.to) return undefined;
  const to = `(${only.to}) OR (${only.from})`;
  return to.length > limits.selectorLength ? undefined : { setting: 'selector', to };
}

/** Whether a topic space only gives up exports, or its channel. */
export const endsCopies = ({ setting, from = [], to = [] }: Difference) =>
  ['export', 'channel'].includes(setting) &&
  [to].flat().every((one) => [from].flat().includes(one));
