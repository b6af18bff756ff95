import { parser } from '@lezer/python';
import { escaped, Refusal } from '../script/values.ts';

export interface Node {
  type: string;
  text: string;
  children: Node[];
}

const strict = parser.configure({ strict: true });
const BRACKET = /^[()[\]{}]$/;

/** One simple statement, without its brackets. */
export function parse(text: string): Node {
  let cursor: ReturnType<ReturnType<typeof strict.parse>['cursor']>;
  try {
    cursor = strict.parse(`${text}\n`).cursor();
  } catch {
    throw new Refusal('This cannot be read as Jython.');
  }
  function read(): Node {
    const node: Node = {
      type: cursor.name,
      text: text.slice(cursor.from, cursor.to),
      children: [],
    };
    if (!cursor.firstChild()) return node;
    do if (!BRACKET.test(cursor.name)) node.children.push(read());
    while (cursor.nextSibling());
    cursor.parent();
    return node;
  }
  return child(read(), 0);
}

export function unfollowed(text: string): Refusal {
  return new Refusal(`The importer does not follow ${text.slice(0, 60)}.`);
}

export function child({ children, text }: Node, index: number): Node {
  const found = children.at(index);
  if (!found) throw unfollowed(text);
  return found;
}

/** The runs of nodes between separators, which may be empty. */
export function splitAt(nodes: Node[], ...separators: string[]): Node[][] {
  const runs: Node[][] = [[]];
  for (const node of nodes) {
    if (separators.includes(node.type)) runs.push([]);
    else runs.at(-1)?.push(node);
  }
  return runs;
}

export const betweenCommas = (nodes: Node[]) => splitAt(nodes, ',').filter((run) => run.length > 0);

export function stringOf(literal: string): string {
  const [start = '', prefix = '', quote = ''] = /^(\w*)("""|'''|["'])/.exec(literal) ?? [];
  if (!literal.slice(start.length).endsWith(quote)) throw new Refusal('A quote is never closed.');
  const text = literal.slice(start.length, -quote.length);
  if (/r/i.test(prefix)) return text;
  return text.replace(
    /\\(?:([ntr\\'"])|x([\da-fA-F]{2})|u([\da-fA-F]{4})|\n)/g,
    (_, plain, x, u) =>
      x || u ? String.fromCharCode(Number.parseInt(x ?? u, 16)) : escaped(plain ?? ''),
  );
}
