import { likeMatcher } from './like.ts';
import type { Arithmetic, Comparison, Expression } from './parse.ts';

/** A long is a bigint, and a double is a number. Undefined is NULL, or an unknown truth. */
export type Value = string | bigint | number | boolean | undefined;

export type Lookup = (name: string) => Value;

/** Arithmetic on something that is not a number. Every comparison with it is false. */
const MISFIT = Symbol('misfit');

type Result = Value | typeof MISFIT;
type Truth = boolean | undefined;
type Evaluator = (lookup: Lookup) => Result;

const isNumeric = (value: Result) => typeof value === 'bigint' || typeof value === 'number';
const truthOf = (value: Result): Truth => (typeof value === 'boolean' ? value : undefined);
const not = (truth: Truth) => (truth === undefined ? undefined : !truth);

/** AND where `decisive` is false, and OR where it is true. */
function join(decisive: boolean, a: Truth, b: Truth): Truth {
  if (a === decisive || b === decisive) return decisive;
  return a === undefined || b === undefined ? undefined : !decisive;
}

// JavaScript's operators serve for two bigints as they do for two numbers.
const arithmetic: Record<Arithmetic, (a: number, b: number) => number | bigint> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};

const comparisons: Record<Comparison, <T>(a: T, b: T) => boolean> = {
  '=': (a, b) => a === b,
  '<>': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function calculate(operator: Arithmetic, a: Result, b: Result): Result {
  if (a === undefined || b === undefined) return undefined;
  if (!isNumeric(a) || !isNumeric(b)) return MISFIT;
  if (typeof a === 'number' || typeof b === 'number')
    return arithmetic[operator](Number(a), Number(b));
  if (operator === '/' && b === 0n) return undefined;
  return BigInt.asIntN(64, arithmetic[operator](a as never, b as never) as bigint);
}

function compare(operator: Comparison, a: Result, b: Result): Truth {
  if (a === undefined || b === undefined) return undefined;
  const test = comparisons[operator];
  if (isNumeric(a) && isNumeric(b))
    return typeof a === typeof b ? test(a, b) : test(Number(a), Number(b));
  const isEquality = operator === '=' || operator === '<>';
  return isEquality && a !== MISFIT && typeof a === typeof b && test(a, b);
}

function onString(name: string, test: (text: string) => boolean): Evaluator {
  return (lookup) => {
    const value = lookup(name);
    return value === undefined ? undefined : typeof value === 'string' && test(value);
  };
}

function compile(expression: Expression): Evaluator {
  switch (expression.kind) {
    case 'literal':
      return () => expression.value;
    case 'identifier':
      return (lookup) => lookup(expression.name);
    case 'and':
    case 'or': {
      const decisive = expression.kind === 'or';
      const operands = expression.operands.map(compile);
      return (lookup) => {
        let truth: Truth = !decisive;
        for (const operand of operands) {
          truth = join(decisive, truth, truthOf(operand(lookup)));
          if (truth === decisive) break;
        }
        return truth;
      };
    }
    case 'not': {
      const operand = compile(expression.operand);
      return (lookup) => not(truthOf(operand(lookup)));
    }
    case 'sign': {
      const operand = compile(expression.operand);
      const factor = expression.negative ? -1n : 1n;
      return (lookup) => calculate('*', factor, operand(lookup));
    }
    case 'arithmetic': {
      const first = compile(expression.first);
      const rest = expression.rest.map(
        ([operator, operand]) => [operator, compile(operand)] as const,
      );
      return (lookup) =>
        rest.reduce(
          (sum, [operator, operand]) => calculate(operator, sum, operand(lookup)),
          first(lookup),
        );
    }
    case 'compare': {
      const [left, right] = [compile(expression.left), compile(expression.right)];
      return (lookup) => compare(expression.operator, left(lookup), right(lookup));
    }
    case 'between': {
      const operand = compile(expression.operand);
      const [low, high] = [compile(expression.low), compile(expression.high)];
      const { negated } = expression;
      const [toLow, toHigh] = negated ? (['<', '>'] as const) : (['>=', '<='] as const);
      return (lookup) => {
        const value = operand(lookup);
        return join(
          negated,
          compare(toLow, value, low(lookup)),
          compare(toHigh, value, high(lookup)),
        );
      };
    }
    case 'in': {
      const options = new Set(expression.options);
      return onString(expression.name, (text) => options.has(text));
    }
    case 'like':
      return onString(expression.name, likeMatcher(expression.pattern));
    case 'isNull':
      return (lookup) => lookup(expression.name) === undefined;
  }
}

/** Logic has three values, and only true selects. */
export function compileSelector(expression: Expression): (lookup: Lookup) => boolean {
  const evaluate = compile(expression);
  return (lookup) => evaluate(lookup) === true;
}
