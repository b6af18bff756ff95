import type { Execution } from '../script/execution.ts';
import type { Value } from '../script/values.ts';
import {
  derivedFrom,
  holdsUnknown,
  isUnknown,
  known,
  numberOf,
  Refusal,
  unknown,
} from '../script/values.ts';
import { callMethod, isTrue, itemOf, membersOf, operate, sliceOf, tupleOf } from './builtins.ts';
import type { Node } from './syntax.ts';
import { betweenCommas, child, splitAt, stringOf, unfollowed } from './syntax.ts';

export interface Scope {
  execution: Execution;
  get(name: string): Value | undefined;
  set(name: string, value: Value): void;
  /** Calls what is not a method of a value, by its dotted name. */
  call(name: string, values: Value[], named: Map<string, Value>): Value;
}

const DOTTED = /^[\w.]+$/;
const rootOf = (text: string) => /^\w*/.exec(text)?.[0] ?? '';
const isFlag = ({ text }: Node) => /^-[a-z]\w*$/i.test(text);

/** IBM's examples leave the quotes out: `[-bus, abus]`. In such a list, what is no variable is text. */
function looseItem(scope: Scope, node: Node): Value {
  if (node.type === 'ArrayExpression')
    return betweenCommas(node.children).flatMap((run) => run.map((one) => looseItem(scope, one)));
  const isBare = /^[a-z_][\w./@-]*$/i.test(node.text) && scope.get(rootOf(node.text)) === undefined;
  return isBare || isFlag(node) ? node.text : evaluate(scope, node);
}

function single(scope: Scope, run: Node[] = []): Value {
  const [node] = run;
  if (!node || run.length > 1) throw unfollowed(run.map(({ text }) => text).join(' ') || 'this');
  return evaluate(scope, node);
}

const itemsOf = (scope: Scope, nodes: Node[]) =>
  betweenCommas(nodes).map((run) => single(scope, run));

/** One expression, or several with commas, which make a tuple. */
export const evaluateAll = (scope: Scope, nodes: Node[]): Value =>
  nodes.length === 1 ? single(scope, nodes) : tupleOf(itemsOf(scope, nodes));

export function assign(scope: Scope, targets: Node[], value: Value): void {
  const [target] = targets;
  if (!target) throw unfollowed('this');
  if (targets.length > 1) {
    const runs = betweenCommas(targets);
    const items = isUnknown(value) ? runs.map(() => derivedFrom(value)) : membersOf(value);
    if (items.length !== runs.length)
      throw new Refusal(`Expected ${runs.length} values, and found ${items.length}.`);
    for (const [index, run] of runs.entries()) assign(scope, run, items[index] ?? null);
  } else if (target.type === 'VariableName') scope.set(target.text, value);
  else if (/^(Tuple|Array|Parenthesized)/.test(target.type)) assign(scope, target.children, value);
  else if (target.type === 'MemberExpression' && child(target, 1).type === 'Subscript') {
    const container = known(evaluate(scope, child(target, 0)));
    const key = known(evaluateAll(scope, child(target, 1).children));
    if (container instanceof Map) container.set(key, value);
    else membersOf(container).splice(numberOf(key), 1, value);
  } else throw unfollowed(`an assignment to ${target.text}`);
}

function call(scope: Scope, node: Node): Value {
  const callee = child(node, 0);
  const values: Value[] = [];
  const named = new Map<string, Value>();
  for (const run of betweenCommas(child(node, 1).children)) {
    const [first, second] = run;
    if (first && second?.type === 'AssignOp') named.set(first.text, single(scope, run.slice(2)));
    else if (first?.text === '*') values.push(...membersOf(single(scope, run.slice(1))));
    else values.push(single(scope, run));
  }
  const isMethod = callee.type === 'MemberExpression';
  if (!isMethod || (DOTTED.test(callee.text) && scope.get(rootOf(callee.text)) === undefined))
    return scope.call(callee.text, values, named);
  const self = callee.children[0]?.type === 'VariableName' && scope.get(child(callee, 0).text);
  const name = child(callee, -1).text;
  return callMethod(self || evaluate(scope, child(callee, 0)), name, values, named);
}

function member(scope: Scope, node: Node): Value {
  if (node.text === 'sys.argv') return scope.get('argv') ?? unknown('argv');
  if (node.text === 'os.linesep') return '\n';
  const subscript = child(node, 1);
  if (subscript.type !== 'Subscript')
    return scope.get(node.text) ?? unknown(DOTTED.test(node.text) ? `${node.text}?` : '');
  const from = evaluate(scope, child(node, 0));
  const slice = child(subscript, 0);
  if (slice.type !== 'Slice') return itemOf(from, evaluateAll(scope, subscript.children));
  const bounds = splitAt(slice.children, ':');
  if (bounds.length > 2) throw unfollowed(node.text);
  return sliceOf(
    from,
    bounds.map((run) => (run.length > 0 ? single(scope, run) : null)),
  );
}

function binary(scope: Scope, node: Node): Value {
  const operator = node.children
    .slice(1, -1)
    .map(({ text }) => text)
    .join(' ');
  const left = evaluate(scope, child(node, 0));
  const right = () => evaluate(scope, child(node, -1));
  if (operator !== 'and' && operator !== 'or') return operate(operator, left, right());
  if (holdsUnknown(left)) return derivedFrom(left);
  return isTrue(left) === (operator === 'or') ? left : right();
}

function unary(scope: Scope, node: Node): Value {
  const value = evaluate(scope, child(node, 1));
  const operator = child(node, 0).text;
  if (operator !== 'not') return operate(operator, 0, value);
  return holdsUnknown(value) ? derivedFrom(value) : Number(!isTrue(value));
}

function comprehension(scope: Scope, node: Node): Value {
  if (node.children.filter(({ type }) => type === 'for').length > 1) throw unfollowed(node.text);
  const [result, targets = [], source, ...conditions] = splitAt(node.children, 'for', 'in', 'if');
  const items = single(scope, source);
  if (holdsUnknown(items)) return derivedFrom(items);
  return membersOf(items).flatMap((item) => {
    assign(scope, targets, item);
    return conditions.every((run) => isTrue(single(scope, run))) ? [single(scope, result)] : [];
  });
}

const evaluators = new Map(
  Object.entries<(scope: Scope, node: Node) => Value>({
    String: (_, { text }) => stringOf(text),
    ContinuedString: (scope, { children }) => children.map((one) => evaluate(scope, one)).join(''),
    Number: (_, { text }) => numberOf(text),
    Boolean: (_, { text }) => Number(text === 'True'),
    None: () => null,
    VariableName(scope, { text }) {
      const value = scope.get(text);
      return value === undefined ? unknown(text) : value;
    },
    ParenthesizedExpression: (scope, { children }) => single(scope, children),
    TupleExpression: (scope, { children }) => tupleOf(itemsOf(scope, children)),
    ArrayExpression: (scope, node) =>
      node.children[0] && isFlag(node.children[0])
        ? looseItem(scope, node)
        : itemsOf(scope, node.children),
    DictionaryExpression: (scope, { children }) =>
      new Map(
        betweenCommas(children).map((run) => [
          single(scope, run.slice(0, 1)),
          single(scope, run.slice(2)),
        ]),
      ),
    ConditionalExpression(scope, node) {
      const condition = evaluate(scope, child(node, 2));
      if (holdsUnknown(condition)) return derivedFrom(condition);
      return evaluate(scope, child(node, isTrue(condition) ? 0 : 4));
    },
    ArrayComprehensionExpression: comprehension,
    BinaryExpression: binary,
    UnaryExpression: unary,
    MemberExpression: member,
    CallExpression: call,
  }),
);

function evaluate(scope: Scope, node: Node): Value {
  const evaluator = evaluators.get(node.type);
  if (!evaluator) throw unfollowed(node.text);
  return scope.execution.counted(evaluator(scope, node));
}
