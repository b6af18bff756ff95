import { quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { type LikePattern, parsePattern } from './like.ts';
import { selectorError, type Token, tokenize } from './tokens.ts';

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';
export type Arithmetic = '+' | '-' | '*' | '/';

export type Expression = { at: number } & (
  | { kind: 'literal'; value: string | bigint | number | boolean }
  | { kind: 'identifier'; name: string }
  | { kind: 'and' | 'or'; operands: Expression[] }
  | { kind: 'not'; operand: Expression }
  | { kind: 'sign'; negative: boolean; operand: Expression }
  | { kind: 'arithmetic'; first: Expression; rest: [Arithmetic, Expression][] }
  | { kind: 'compare'; operator: Comparison; left: Expression; right: Expression }
  | { kind: 'between'; negated: boolean; operand: Expression; low: Expression; high: Expression }
  | { kind: 'in'; name: string; options: string[] }
  | { kind: 'like'; name: string; pattern: LikePattern }
  | { kind: 'isNull'; name: string }
);

type Type = 'condition' | 'number' | 'string';

/** Undefined for an identifier, whose type only a message can tell. */
function typeOf(expression: Expression): Type | undefined {
  if (expression.kind === 'identifier') return undefined;
  if (expression.kind === 'sign' || expression.kind === 'arithmetic') return 'number';
  if (expression.kind !== 'literal' || typeof expression.value === 'boolean') return 'condition';
  return typeof expression.value === 'string' ? 'string' : 'number';
}

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>='] as const;

/** Recursive descent over the grammar of JMS 2.0, section 3.8.1. Chains are flat, so only nesting recurses. */
class Parser {
  readonly #source: string;
  readonly #tokens: Token[];
  #index = 0;
  #depth = 0;

  constructor(source: string) {
    this.#source = source;
    this.#tokens = tokenize(source);
  }

  parse(): Expression | undefined {
    if (this.#next.kind === 'end') return undefined;
    const condition = this.#typed(this.#or(), 'condition');
    if (this.#index < this.#tokens.length - 1) throw this.#unexpected('AND, OR or the end');
    return condition;
  }

  get #next(): Token {
    return this.#tokens[this.#index] as Token;
  }

  #error(at: number, message: string) {
    return selectorError(this.#source, at, message);
  }

  #unexpected(expected: string) {
    const { kind, at, text } = this.#next;
    if (text === 'NULL')
      return this.#error(at, 'NULL is not a value. Write IS NULL or IS NOT NULL.');
    return this.#error(
      at,
      `Expected ${expected}, but found ${kind === 'end' ? 'the end' : quoted(text)}.`,
    );
  }

  #accept<const Text extends string>(...options: Text[]): Text | undefined {
    const { kind, text } = this.#next;
    if (kind !== 'symbol' || !options.includes(text as Text)) return undefined;
    this.#index++;
    return text as Text;
  }

  #expect(symbol: string): void {
    if (!this.#accept(symbol)) throw this.#unexpected(symbol);
  }

  #string(): string {
    const token = this.#next;
    if (token.kind !== 'literal' || typeof token.value !== 'string') {
      throw this.#unexpected('a string in single quotes');
    }
    this.#index++;
    return token.value;
  }

  #typed(expression: Expression, wanted: Type): Expression {
    const actual = typeOf(expression) ?? wanted;
    if (actual === wanted) return expression;
    throw this.#error(expression.at, `Expected a ${wanted}, but this is a ${actual}.`);
  }

  #nested(at: number, parse: () => Expression): Expression {
    if (++this.#depth > limits.selectorDepth) {
      throw this.#error(at, `The limit is ${limits.selectorDepth} levels of nesting.`);
    }
    const expression = parse();
    this.#depth--;
    return expression;
  }

  #junction(kind: 'and' | 'or', operand: () => Expression): Expression {
    const first = operand();
    const operands = [first];
    while (this.#accept(kind.toUpperCase())) operands.push(operand());
    if (operands.length === 1) return first;
    return { kind, at: first.at, operands: operands.map((one) => this.#typed(one, 'condition')) };
  }

  #or(): Expression {
    return this.#junction('or', () => this.#junction('and', () => this.#not()));
  }

  #not(): Expression {
    const { at } = this.#next;
    if (!this.#accept('NOT')) return this.#predicate();
    const operand = this.#nested(at, () => this.#not());
    return { kind: 'not', at, operand: this.#typed(operand, 'condition') };
  }

  #predicate(): Expression {
    const left = this.#sum();
    const { at } = left;
    const operator = this.#accept(...COMPARISONS);
    if (operator) {
      const right = this.#sum();
      const type = operator === '=' || operator === '<>' ? typeOf(left) : 'number';
      for (const side of type ? [left, right] : []) this.#typed(side, type as Type);
      return { kind: 'compare', at, operator, left, right };
    }

    const isNull = this.#accept('IS');
    const negated = Boolean(this.#accept('NOT'));
    const keyword = isNull ?? this.#accept('BETWEEN', 'IN', 'LIKE');
    if (!keyword) {
      if (negated) throw this.#unexpected('BETWEEN, IN or LIKE');
      return left;
    }
    if (keyword === 'BETWEEN') {
      const operand = this.#typed(left, 'number');
      const low = this.#typed(this.#sum(), 'number');
      this.#expect('AND');
      return {
        kind: 'between',
        at,
        negated,
        operand,
        low,
        high: this.#typed(this.#sum(), 'number'),
      };
    }
    if (left.kind !== 'identifier')
      throw this.#error(at, `Only a name can come before ${keyword}.`);
    const test = this.#test(keyword, left);
    return negated ? { kind: 'not', at, operand: test } : test;
  }

  #test(keyword: 'IS' | 'IN' | 'LIKE', { at, name }: { at: number; name: string }): Expression {
    if (keyword === 'IS') {
      this.#expect('NULL');
      return { kind: 'isNull', at, name };
    }
    if (keyword === 'IN') {
      this.#expect('(');
      const options = [this.#string()];
      while (this.#accept(',')) options.push(this.#string());
      this.#expect(')');
      return { kind: 'in', at, name, options };
    }
    const patternAt = this.#next.at;
    const text = this.#string();
    const hasEscape = this.#accept('ESCAPE');
    const escapeAt = this.#next.at;
    const escaper = hasEscape && this.#string();
    if (escaper !== undefined && [...escaper].length !== 1) {
      throw this.#error(escapeAt, 'ESCAPE takes exactly one character.');
    }
    const pattern = parsePattern(text, escaper);
    if (pattern) return { kind: 'like', at, name, pattern };
    throw this.#error(patternAt, 'The escape character can only come before %, _ or itself.');
  }

  #chain(operators: Arithmetic[], operand: () => Expression): Expression {
    const first = operand();
    const rest: [Arithmetic, Expression][] = [];
    for (let next = this.#accept(...operators); next; next = this.#accept(...operators)) {
      this.#typed(first, 'number');
      rest.push([next, this.#typed(operand(), 'number')]);
    }
    return rest.length === 0 ? first : { kind: 'arithmetic', at: first.at, first, rest };
  }

  #sum(): Expression {
    return this.#chain(['+', '-'], () => this.#chain(['*', '/'], () => this.#signed()));
  }

  #signed(isNegated = false): Expression {
    const token = this.#next;
    const { at } = token;
    const sign = this.#accept('+', '-');
    if (sign) {
      const operand = this.#nested(at, () => this.#signed(sign === '-'));
      return { kind: 'sign', at, negative: sign === '-', operand: this.#typed(operand, 'number') };
    }
    if (this.#accept('(')) {
      const inner = this.#nested(at, () => this.#or());
      this.#expect(')');
      return inner;
    }
    if (token.kind !== 'literal' && token.kind !== 'identifier') throw this.#unexpected('a value');
    this.#index++;
    if (token.kind !== 'literal') return { kind: 'identifier', at, name: token.text };
    // The least long has no positive twin.
    if (token.value === 2n ** 63n && !isNegated)
      throw this.#error(at, 'This does not fit in a long.');
    return { kind: 'literal', at, value: token.value };
  }
}

/** Undefined for a blank selector, which selects everything. */
export function parseSelector(source: string): Expression | undefined {
  const max = limits.selectorLength;
  if (source.length > max) throw selectorError(source, max, `The limit is ${max} characters.`);
  return new Parser(source).parse();
}
