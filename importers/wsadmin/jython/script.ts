import type { Execution, Host } from '../script/execution.ts';
import { isAdminObject, Jump } from '../script/execution.ts';
import type { Value } from '../script/values.ts';
import {
  derivedFrom,
  holdsUnknown,
  howToSupply,
  isUnknown,
  joined,
  Raised,
  Refusal,
  textOf,
  unknown,
} from '../script/values.ts';
import { callMethod, functions, isTrue, membersOf, operate, tupleOf } from './builtins.ts';
import type { Scope } from './expressions.ts';
import { assign, evaluateAll } from './expressions.ts';
import type { Statement } from './statements.ts';
import { statementsOf } from './statements.ts';
import type { Node } from './syntax.ts';
import { betweenCommas, child, parse, splitAt, unfollowed } from './syntax.ts';

interface Frame {
  variables: Map<string, Value>;
  globalNames: Set<string>;
}

interface Definition {
  name: string;
  parameters: Node[][];
  body: Statement[];
  file: string;
}

const HARMLESS = /^(time\.sleep|sleep|sys\.(std(out|err)\.\w+|path\.\w+))$/;
const FROM_OUTSIDE = /(^|\.)(getProperty|getenv|environ\.get|raw_input|exc_info)$/;

function* assignedIn(statements: Statement[]): Generator<string> {
  for (const { text, body = [], clauses } of statements) {
    const [, name] = /^(\w+)(?:\s*\+?=(?!=)|\.append|\.extend)/.exec(text) ?? [];
    if (name) yield name;
    yield* assignedIn([...body, ...clauses]);
  }
}

const wordsOf = ({ text }: Statement) => {
  const keyword = /^\w*/.exec(text)?.[0] ?? '';
  return [keyword, text.slice(keyword.length).trim()] as const;
};

/** Follows Jython. Variables and functions carry over from one file to the next. */
export class Jython implements Scope {
  readonly execution: Execution;
  readonly #host: Host;
  readonly #globals = new Map<string, Value>([['__name__', '__main__']]);
  readonly #definitions = new Map<string, Definition>();
  readonly #parsed = new Map<string, Node>();
  #frame: Frame = { variables: this.#globals, globalNames: new Set() };
  #isInteractive = false;

  constructor(execution: Execution, host: Host) {
    this.execution = execution;
    this.#host = host;
  }

  read(source: string, isInteractive: boolean): void {
    this.#isInteractive = isInteractive;
    for (const statement of statementsOf(source)) {
      const follow = () => this.#follow(statement, true);
      if (!this.execution.topStatement(statement.line, statement.text, follow)) return;
    }
  }

  get(name: string): Value | undefined {
    const variables = [this.#frame.variables, this.#globals].find((one) => one.has(name));
    return variables ? variables.get(name) : this.execution.supplied(name);
  }

  set(name: string, value: Value): void {
    const { variables, globalNames } = this.#frame;
    (globalNames.has(name) ? this.#globals : variables).set(
      name,
      this.execution.assigned(name, value),
    );
  }

  call(name: string, values: Value[], named: Map<string, Value>): Value {
    const path = name.split('.');
    const [object = '', method = ''] = path;
    if (isAdminObject(object) && method) return this.#host.invoke(object, method, values);
    // A function of a module is found if that file was read first.
    const definition = this.#definitions.get(path.at(-1) ?? '');
    if (definition) return this.#enter(definition, values, named);
    if (name === 'sys.exit' || name === 'exit') throw new Jump('exit', values[0]);
    if (HARMLESS.test(name)) return null;
    if (name === 'execfile') {
      this.execution.include(textOf(values[0] ?? ''));
      return null;
    }
    if (FROM_OUTSIDE.test(name) && values[0] === 'line.separator') return '\n';
    const builtin = functions.get(name);
    const missing = name === 'str' ? undefined : values.find(holdsUnknown);
    if (builtin) return missing ? derivedFrom(missing) : builtin(...values);
    if (/^(upper|lower|[lr]?strip|split|splitlines|replace)$/.test(method) && object !== 'string')
      return callMethod(unknown(object), method, values, named);
    return FROM_OUTSIDE.test(name) ? unknown() : this.execution.unfollowed(name);
  }

  #enter(definition: Definition, values: Value[], named: Map<string, Value>) {
    const { parameters, body, file } = definition;
    const variables = new Map<string, Value>();
    for (const [index, [first, second, fallback]] of parameters.entries()) {
      const name = first?.text ?? '';
      let value = named.has(name) ? named.get(name) : values[index];
      if (name === '*') value = tupleOf(values.slice(index));
      if (name === '**') value = new Map(named);
      if (value === undefined && fallback) value = evaluateAll(this, [fallback]);
      if (value === undefined) throw new Refusal(`The call gives no value for ${name}.`);
      const variable = name.startsWith('*') ? (second?.text ?? '') : name;
      variables.set(variable, this.execution.assigned(variable, value));
    }
    const outer = [this.#frame, this.execution.location] as const;
    this.#frame = { variables, globalNames: new Set() };
    this.execution.location = { ...this.execution.location, file };
    try {
      return this.execution.call(definition.name, () => this.#block(body) ?? null);
    } finally {
      [this.#frame, this.execution.location] = outer;
    }
  }

  #parse(text: string): Node {
    const node = this.#parsed.get(text) ?? parse(text);
    this.#parsed.set(text, node);
    return node;
  }

  #evaluate(text: string): Value {
    return text ? evaluateAll(this, this.#parse(text).children) : null;
  }

  #block(statements: Statement[] = []): undefined {
    for (const statement of statements)
      this.execution.statement(statement.line, statement.text, () => this.#follow(statement));
  }

  /** A condition or a list, without which the block cannot be followed. */
  #deciding(text: string, block: Statement): Value {
    const value = this.#evaluate(text);
    if (!holdsUnknown(value)) return value;
    const set = (name: string, unset: Value) => this.set(name, unset);
    return this.execution.skip(howToSupply(value), assignedIn([block]), set);
  }

  #follow(statement: Statement, isTop = false): void {
    const [keyword, rest] = wordsOf(statement);
    if (statement.isOutput) this.#host.output(statement.text);
    else if (statement.body) this.#compound(statement);
    else if (keyword === 'print') {
      const list = rest.replace(/^>>[^,]*,?\s*/, '');
      const runs = list ? betweenCommas(this.#parse(list).children) : [];
      this.execution.print(joined(runs, ' ', (run) => textOf(evaluateAll(this, run))));
    } else if (['break', 'continue', 'return'].includes(keyword))
      throw new Jump(keyword, this.#evaluate(rest));
    else if (keyword === 'raise') throw new Raised('The script raises an error here.');
    else if (keyword === 'global')
      for (const name of rest.split(',')) this.#frame.globalNames.add(name.trim());
    else if (!['pass', 'import', 'from'].includes(keyword)) this.#simple(statement.text, isTop);
  }

  #simple(text: string, isTop: boolean): void {
    const node = this.#parse(text);
    if (node.type === 'AssignStatement') {
      const runs = splitAt(node.children, 'AssignOp');
      const value = evaluateAll(this, runs.pop() ?? []);
      for (const targets of runs) assign(this, targets, value);
    } else if (node.type === 'UpdateStatement') {
      const [target, operator] = [[child(node, 0)], child(node, 1).text.slice(0, -1)];
      const [before, change] = [
        evaluateAll(this, target),
        evaluateAll(this, node.children.slice(2)),
      ];
      assign(this, target, this.execution.counted(operate(operator, before, change)));
    } else if (node.type === 'ExpressionStatement') {
      const value = evaluateAll(this, node.children);
      if (isUnknown(value) && child(node, 0).type !== 'CallExpression') throw unfollowed(text);
      if (isTop && this.#isInteractive && value && !isUnknown(value)) this.execution.print(value);
    } else throw unfollowed(text);
  }

  #compound(statement: Statement): void {
    const { body = [], clauses } = statement;
    const [keyword, rest] = wordsOf(statement);
    const clause = (name: string) => clauses.find((one) => wordsOf(one)[0] === name);
    const repeat = (next: (round: number) => boolean) => {
      if (this.execution.loop(next, () => this.#block(body))) this.#block(clause('else')?.body);
    };
    if (keyword === 'if') {
      const holds = ([word, test]: readonly [string, string]) =>
        word === 'else' || isTrue(this.#deciding(test, statement));
      this.#block([statement, ...clauses].find((one) => holds(wordsOf(one)))?.body);
    } else if (keyword === 'while') repeat(() => isTrue(this.#deciding(rest, statement)));
    else if (keyword === 'for') {
      const at = rest.search(/\bin\b/);
      if (at < 1) throw unfollowed(statement.text);
      const targets = this.#parse(rest.slice(0, at)).children;
      const items = membersOf(this.#deciding(rest.slice(at + 2).trim(), statement));
      repeat((round) => {
        if (round < items.length) assign(this, targets, items[round] ?? null);
        return round < items.length;
      });
    } else if (keyword === 'def') {
      const heading = child(this.#parse(rest), 0);
      const parameters = betweenCommas(child(heading, 1).children);
      const name = child(heading, 0).text;
      this.execution.defined(name);
      this.#definitions.set(name, { name, parameters, body, file: this.execution.location.file });
    } else if (keyword === 'try') {
      const handler = clause('except');
      this.execution.ensuring(
        () => {
          const raised = handler
            ? this.execution.guarded(() => this.#block(body))
            : this.#block(body);
          this.#block((raised ? handler : clause('else'))?.body);
        },
        () => this.#block(clause('finally')?.body),
      );
    } else throw unfollowed(`this ${keyword} block`);
  }
}
