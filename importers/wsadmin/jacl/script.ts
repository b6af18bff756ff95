import type { Execution, Host } from '../script/execution.ts';
import { isAdminObject, Jump } from '../script/execution.ts';
import type { Value } from '../script/values.ts';
import {
  holdsUnknown,
  howToSupply,
  isUnknown,
  numberOf,
  Raised,
  Refusal,
  textOf,
  unknown,
} from '../script/values.ts';
import { builtin } from './builtins.ts';
import { evaluate, isTrue } from './expressions.ts';
import type { Command, Substitutes, Word } from './words.ts';
import { commandsOf, elementsOf, listOf, substituted, unwrapped } from './words.ts';

type Control = (texts: string[], words: Word[]) => Value | undefined;

const jaclOf = (value: Value | undefined): string =>
  Array.isArray(value) ? listOf(value.map(textOf)) : textOf(value ?? '');

/** Follows Jacl. Variables and procedures carry over from one file to the next. */
export class Jacl implements Substitutes {
  readonly #execution: Execution;
  readonly #host: Host;
  readonly #globals = new Map<string, string>();
  readonly #procedures = new Map<string, { parameters: string[][]; body?: Word; file: string }>();
  readonly #parsed = new Map<string, Command[]>();
  #frame = { variables: this.#globals, globalNames: new Set<string>() };

  constructor(execution: Execution, host: Host) {
    this.#execution = execution;
    this.#host = host;
  }

  read(source: string, isInteractive: boolean): void {
    for (const command of commandsOf(source, 1)) {
      const follow = () => {
        const result = this.#follow(command);
        const isShown = isInteractive && command.text.startsWith('$');
        if (isShown && result && !isUnknown(result)) this.#execution.print(result);
      };
      if (!this.#execution.topStatement(command.line, command.text, follow)) return;
    }
  }

  variable(name: string): string {
    if (isAdminObject(name)) return name;
    return this.#get(name) ?? unknown(name.replace(/\W/g, '') === name ? name : '');
  }

  script(text: string): string {
    const commands = this.#commands({ text, line: this.#execution.location.line });
    return commands.reduce((_, command) => this.#follow(command), '');
  }

  #variablesFor(name: string): [Map<string, string>, string] {
    const { variables, globalNames } = this.#frame;
    const isGlobal = name.startsWith('::') || globalNames.has(name.split('(')[0] ?? '');
    return [isGlobal ? this.#globals : variables, name.replace(/^::/, '')];
  }

  #get(name: string): string | undefined {
    const [variables, key] = this.#variablesFor(name);
    const value = variables.get(key) ?? this.#execution.supplied(key);
    return value === undefined ? undefined : jaclOf(value);
  }

  #set(name: string, value: Value): string {
    const [variables, key] = this.#variablesFor(name);
    const text = jaclOf(/^\w+$/.test(key) ? this.#execution.assigned(key, value) : value);
    variables.set(key, text);
    return text;
  }

  #commands({ text, line }: Pick<Word, 'text' | 'line'>): Command[] {
    const key = `${line} ${this.#execution.counted(text)}`;
    const commands = this.#parsed.get(key) ?? commandsOf(text, line);
    this.#parsed.set(key, commands);
    return commands;
  }

  #block(body: Word | undefined): string {
    let result: string | undefined;
    for (const command of body ? this.#commands(body) : [])
      result = this.#execution.statement(command.line, command.text, () => this.#follow(command));
    return result ?? '';
  }

  #skip(value: string, words: Word[]): never {
    const sets = words.flatMap(({ text }) => [
      ...text.matchAll(/\b(?:set|l?append|incr)\s+(\w+)/g),
    ]);
    const names = sets.map(([, name = '']) => name);
    return this.#execution.skip(howToSupply(value), names, (name, unset) => this.#set(name, unset));
  }

  #holds(condition: Word | undefined, words: Word[]): boolean {
    const value = evaluate(this.#execution.counted(unwrapped(condition?.text ?? '')), this);
    return holdsUnknown(value) ? this.#skip(value, words) : isTrue(value);
  }

  #follow({ words: written, text, isOutput, unclosed }: Command): string {
    if (unclosed) throw new Refusal(unclosed);
    if (isOutput) {
      this.#host.output(text);
      return '';
    }
    const [first, ...words] = written.map((word) => ({
      ...word,
      text: this.#execution.counted(word.isBraced ? word.text : substituted(word.text, this)),
    }));
    const name = first?.text ?? '';
    const texts = words.map((word) => (word.isBraced ? unwrapped(word.text) : word.text));
    if (isAdminObject(name)) {
      // IBM's examples use variables inside braces, where Jacl itself would leave them as they are.
      const filled = (inner: string) =>
        inner.replace(/\$(\w+)/g, (whole, variable) =>
          this.#execution.counted(this.#get(variable) ?? whole),
        );
      const values = texts.map((inner, index) => (words[index]?.isBraced ? filled(inner) : inner));
      return jaclOf(this.#host.invoke(name, values.shift() ?? '', values));
    }
    if (this.#procedures.has(name)) return this.#enter(name, texts);
    const control = this.#controls.get(name);
    const result = control ? jaclOf(control(texts, words)) : builtin(name, texts);
    if (result !== undefined) return this.#execution.counted(result);
    return this.#execution.unfollowed(written[0]?.text ?? '');
  }

  #enter(name: string, values: string[]): string {
    const { parameters = [], body, file = '' } = this.#procedures.get(name) ?? {};
    const outer = [this.#frame, this.#execution.location] as const;
    this.#frame = { variables: new Map(), globalNames: new Set() };
    this.#execution.location = { ...this.#execution.location, file };
    try {
      for (const [index, [parameter = '', fallback]] of parameters.entries()) {
        const value =
          parameter === 'args' ? listOf(values.slice(index)) : (values[index] ?? fallback);
        if (value === undefined) throw new Refusal(`The call gives no value for ${parameter}.`);
        this.#set(parameter, value);
      }
      return jaclOf(this.#execution.call(name, () => this.#block(body)));
    } finally {
      [this.#frame, this.#execution.location] = outer;
    }
  }

  #repeat(next: (round: number) => boolean, body: Word | undefined): undefined {
    this.#execution.loop(next, () => this.#block(body));
  }

  readonly #controls = new Map(
    Object.entries<Control>({
      set: ([name = '', value]) =>
        value === undefined ? this.variable(name) : this.#set(name, value),
      append: ([name = '', ...texts]) => this.#set(name, (this.#get(name) ?? '') + texts.join('')),
      lappend: ([name = '', ...texts]) =>
        this.#set(name, `${this.#get(name) ?? ''} ${listOf(texts)}`.trimStart()),
      incr: ([name = '', step = '1']) =>
        this.#set(name, numberOf(this.variable(name)) + numberOf(step)),
      expr: (texts) => evaluate(texts.join(' '), this),
      subst: (texts) => substituted(texts.at(-1) ?? '', this),
      eval: (texts) => this.#execution.call('eval', () => this.script(texts.join(' '))),
      source: ([path = '']) => void this.#execution.include(path),
      puts: (texts) => void this.#execution.print(texts.at(-1) ?? ''),
      global: (names) => {
        for (const name of names) this.#frame.globalNames.add(name);
        return '';
      },
      proc: ([name = '', list = ''], [, , body]) => {
        const parameters = elementsOf(list).map(elementsOf);
        this.#execution.defined(name);
        this.#procedures.set(name, { parameters, body, file: this.#execution.location.file });
        return '';
      },
      if: (_, words) => {
        const parts = words.filter(
          ({ text, isBraced }) => isBraced || !/^(then|else|elseif)$/.test(text),
        );
        let at = 0;
        while (at + 1 < parts.length && !this.#holds(parts[at], words)) at += 2;
        return this.#block(parts[at + 1] ?? parts[at]);
      },
      foreach: ([variables = '', list = ''], words) => {
        if (words.length !== 3)
          throw new Refusal('The importer follows foreach over one list only.');
        if (isUnknown(list)) this.#skip(list, words);
        const [names, items] = [elementsOf(variables), elementsOf(list)];
        return this.#repeat((round) => {
          const at = round * names.length;
          if (at >= items.length) return false;
          for (const [index, name] of names.entries()) this.#set(name, items[at + index] ?? '');
          return true;
        }, words[2]);
      },
      while: (_, words) => this.#repeat(() => this.#holds(words[0], words), words[1]),
      for: (_, words) =>
        this.#repeat((round) => {
          this.#block(words[round === 0 ? 0 : 2]);
          return this.#holds(words[1], words);
        }, words[3]),
      catch: ([, name], [body]) => {
        let result = '';
        const raised = this.#execution.guarded(() => {
          result = this.#block(body);
        });
        if (name) this.#set(name, raised?.message ?? result);
        return raised ? 1 : 0;
      },
      error: ([message]) => {
        throw new Raised(`The script raises an error here: ${message}`);
      },
      ...Object.fromEntries(
        ['break', 'continue', 'return', 'exit'].map((kind): [string, Control] => [
          kind,
          (texts) => {
            throw new Jump(kind, texts.at(-1));
          },
        ]),
      ),
    }),
  );
}
