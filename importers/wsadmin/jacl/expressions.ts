import { requireCloser } from '../script/arguments.ts';
import { matchAt } from '../script/execution.ts';
import { derivedFrom, holdsUnknown, numberOf, operators, Refusal } from '../script/values.ts';
import type { Substitutes } from './words.ts';
import { substituted } from './words.ts';

/** From the loosest binding to the tightest. */
const LEVELS = [
  ['||'],
  ['&&'],
  ['==', '!=', 'eq', 'ne'],
  ['<', '<=', '>', '>='],
  ['+', '-'],
  ['*', '/', '%'],
];
const TOKEN =
  /\$\{[^}]{0,256}\}|\$[\w:]+(?:\([^)]{0,256}\))?|[\w.\uFDD0\uFDD1?]+|[=!<>]=|&&|\|\||./sy;

export const isTrue = (text: string) => !/^(0|false|no|off|)$/i.test(text);

function tokensOf(text: string): string[] {
  const tokens: string[] = [];
  for (let at = 0; at < text.length; ) {
    const token = '["{'.includes(text.charAt(at))
      ? text.slice(at, requireCloser(text, at) + 1)
      : matchAt(TOKEN, text, at);
    if (token.trim()) tokens.push(token);
    at += token.length;
  }
  return tokens;
}

function operate(operator: string, a: string, b: string): string {
  const missing = [a, b].find(holdsUnknown);
  if (missing) return derivedFrom(missing);
  if (operator === 'eq' || operator === 'ne')
    return String(Number((a === b) === (operator === 'eq')));
  if (operator === '||' || operator === '&&') return String(Number(isTrue(b)));
  const areNumbers = [a, b].every((text) => /^-?\d+(\.\d+)?$/.test(text));
  const [x, y] = areNumbers ? [numberOf(a), numberOf(b)] : [a, b];
  return String(operators.get(operator)?.(x, y));
}

/** What `expr`, `if` and `while` take. */
export function evaluate(text: string, substitutes: Substitutes): string {
  const tokens = tokensOf(text).reverse();
  const unreadable = () =>
    new Refusal(`The importer does not follow the expression ${text.slice(0, 60)}.`);

  // What `&&` or `||` passes over is still read, but must have no effect.
  function operand(isWanted: boolean): string {
    const token = tokens.pop();
    if (token === undefined) throw unreadable();
    if (token === '-') return operate('-', '0', operand(isWanted));
    if (token === '!') {
      const value = operand(isWanted);
      return holdsUnknown(value) ? derivedFrom(value) : String(Number(!isTrue(value)));
    }
    if (token === '(') {
      const value = level(0, isWanted);
      if (tokens.pop() !== ')') throw unreadable();
      return value;
    }
    if (!isWanted) return '1';
    if (token.startsWith('{')) return token.slice(1, -1);
    return substituted(token.startsWith('"') ? token.slice(1, -1) : token, substitutes);
  }

  function level(index: number, isWanted: boolean): string {
    const own = LEVELS[index];
    if (!own) return operand(isWanted);
    let value = level(index + 1, isWanted);
    while (own.includes(tokens.at(-1) ?? '')) {
      const operator = tokens.pop() ?? '';
      const isSettled = index < 2 && (holdsUnknown(value) || isTrue(value) === (operator === '||'));
      const right = level(index + 1, isWanted && !isSettled);
      if (isWanted) value = operate(operator, value, isSettled ? value : right);
    }
    return value;
  }

  const value = level(0, true);
  if (tokens.length > 0) throw unreadable();
  return value;
}
