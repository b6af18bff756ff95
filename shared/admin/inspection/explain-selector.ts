import { type Token, tokenize } from '../../api/selectors/tokens.ts';
import { quoted } from '../../errors.ts';
import { compileFilter } from '../../messaging/messages/filter.ts';
import { lookupIn } from '../../messaging/messages/identifiers.ts';
import type { Steps } from '../../ports/pace.ts';
import type { StoredMessage } from '../../storage/message.ts';

const is = (token: Token | undefined, symbol: string) =>
  token?.kind === 'symbol' && token.text === symbol;

const depthChange = (token: Token) => Number(is(token, '(')) - Number(is(token, ')'));

/** The operands of the outermost `operator`. */
function operandsOf(tokens: Token[], operator: 'AND' | 'OR'): Token[][] {
  const operands: Token[][] = [[]];
  let [depth, isInBetween] = [0, false];
  for (const token of tokens) {
    depth += depthChange(token);
    const isOuter = depth === 0;
    if (isOuter && is(token, operator) && !isInBetween) operands.push([]);
    else operands.at(-1)?.push(token);
    if (isOuter) isInBetween = is(token, 'BETWEEN') || (isInBetween && !is(token, 'AND'));
  }
  return operands;
}

function isBracketed(tokens: Token[]): boolean {
  let depth = 0;
  const closesAt = tokens.findIndex((token) => {
    depth += depthChange(token);
    return depth === 0;
  });
  return closesAt > 0 && closesAt === tokens.length - 1;
}

interface Failed {
  clause: string;
  values: string[];
}

/** The smallest clauses of a valid selector that keep a message from matching, with what it has for their names. */
export function* failedClauses(selector: string, message: StoredMessage): Steps<Failed[]> {
  const lookup = lookupIn(message);
  function describe(name: string): string {
    const value = lookup(name);
    if (value === undefined) return `it has no ${name}`;
    return `${name} is ${typeof value === 'string' ? `the text ${quoted(value)}` : String(value)}`;
  }
  function* search(tokens: Token[]): Steps<Failed[]> {
    yield;
    const [first, last] = [tokens[0], tokens.at(-1)];
    if (!first || !last) return [];
    const clause = selector.slice(first.at, last.at + last.text.length);
    if (compileFilter({ selector: clause })?.matches(message)) return [];
    if (isBracketed(tokens)) return yield* search(tokens.slice(1, -1));
    const parts = [operandsOf(tokens, 'OR'), operandsOf(tokens, 'AND')].find(
      ({ length }) => length > 1,
    );
    const failed: Failed[] = [];
    for (const part of parts ?? []) failed.push(...(yield* search(part)));
    if (parts) return failed;
    const names = new Set(tokens.flatMap(({ kind, text }) => (kind === 'identifier' ? text : [])));
    return [{ clause, values: [...names].map(describe) }];
  }
  return yield* search(tokenize(selector).slice(0, -1));
}
