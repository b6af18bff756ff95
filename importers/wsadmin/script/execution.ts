import { win32 } from 'node:path';
import { SECOND_MS } from '../../../shared/limits.ts';
import { isOverflow, OVERFLOW } from '../../common/outcomes.ts';
import type { CommandReport, Location } from '../../common/report.ts';
import type { Session } from '../../common/session.ts';
import type { Value } from './values.ts';
import {
  checkLength,
  holdsUnknown,
  isRefusal,
  namedAs,
  Raised,
  Refusal,
  readable,
  textOf,
  unknown,
} from './values.ts';

const STEPS = 10_000_000;
/** Each statement at the top earns this many more, so that time stays linear in the input. */
const STEPS_PER_STATEMENT = 1000;
const STEPS_PER_FINDING = 200;
const CHARACTERS_PER_STEP = 16;
/** For one statement at the top. Some steps cost far more than they pay, such as comparing two trees of lists. */
const MAX_SECONDS = 30;
const MAX_ROUNDS = 20_000;
const MAX_CALL_DEPTH = 40;

/** `break`, `continue`, `return` or `exit`, on its way out. */
export class Jump {
  readonly kind: string;
  readonly value: Value;

  constructor(kind: string, value: Value = null) {
    this.kind = kind;
    this.value = value;
  }
}

/** Ends the whole statement at the top, since going on inside it would only meet the limit again. */
class LimitReached extends Error {}

/** One run of a script, in either language: its location, its limits, and going on after a fault. */
export class Execution {
  readonly session: Session;
  location: Location = { file: '', line: 1 };
  /** How many `try` or `catch` blocks are open. */
  guards = 0;
  #steps = STEPS;
  #deadline = Number.POSITIVE_INFINITY;
  #callDepth = 0;
  #text = '';
  readonly #fileNames = new Set<string>();
  readonly #uncalled = new Map<string, CommandReport>();

  constructor(session: Session) {
    this.session = session;
  }

  open(file: string): void {
    this.location = { file, line: 1 };
    this.#fileNames.add(win32.basename(file));
  }

  /** `execfile` and `source`. Only the files that are given are read. */
  include(path: string): void {
    if (!this.#fileNames.has(win32.basename(path)))
      throw new Refusal('That file is not read from here. Give it before this one.');
  }

  /** For a call of what the script does not define. */
  unfollowed(name: string): string {
    this.spendOnFinding();
    this.report.failed(
      undefined,
      `${name.slice(0, 60)} is not followed. If another file defines it, give that file first.`,
    );
    return unknown();
  }

  defined(name: string): void {
    this.#uncalled.set(name, this.report);
  }

  finish(): void {
    for (const report of this.#uncalled.values())
      report.notApplicable(undefined, 'Nothing that was followed calls it.');
  }

  /** For findings about the statement at hand. */
  get report() {
    const [start = ''] = this.#text.slice(0, 80).split('\n');
    return this.session.report.about(this.location, start.trim());
  }

  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0)
      throw new LimitReached(
        `The script reaches the limit of ${STEPS} steps, so this is cut short.`,
      );
    if (performance.now() < this.#deadline) return;
    this.#steps = 0;
    throw new LimitReached(`This reaches the limit of ${MAX_SECONDS} seconds, so it is cut short.`);
  }

  spendOnFinding(): void {
    this.spend(STEPS_PER_FINDING);
  }

  /** Pays for a value by its size. */
  counted<T extends Value>(value: T): T {
    const size = value instanceof Map ? value.size : ((value as string | null)?.length ?? 0);
    checkLength(size);
    this.spend(1 + size / (typeof value === 'string' ? CHARACTERS_PER_STEP : 4));
    return value;
  }

  /** What `--var` gives. A JSON array is a list. */
  supplied(variable: string): Value | undefined {
    const text = this.session.variables.get(variable);
    if (!text?.startsWith('["')) return text;
    try {
      return (JSON.parse(text) as unknown[]).map(String);
    } catch {
      return text;
    }
  }

  /** What a variable holds once it has been given this value. */
  assigned(variable: string, value: Value): Value {
    return holdsUnknown(value) ? (this.supplied(variable) ?? namedAs(variable, value)) : value;
  }

  /** Refuses a block whose condition or list is unknown, and forgets what it might have set. */
  skip(why: string, variables: Iterable<string>, set: (name: string, value: Value) => void): never {
    for (const variable of variables) set(variable, unknown());
    throw new Refusal(`This block is left out. ${why}`);
  }

  print(value: Value): void {
    for (const line of readable(this.counted(textOf(value))).split('\n')) this.session.print(line);
  }

  statement<T>(line: number, text: string, follow: () => T): T | undefined {
    const outer = [this.location, this.#text] as const;
    this.location = { file: this.location.file, line };
    this.#text = text;
    try {
      this.spend(1);
      return follow();
    } catch (error) {
      if (!isRefusal(error) || (error instanceof Raised && this.guards > 0)) throw error;
      this.report.failed(undefined, readable(error.message));
      this.spendOnFinding();
      return undefined;
    } finally {
      [this.location, this.#text] = outer;
    }
  }

  /** Returns false once the script has ended itself. */
  topStatement(line: number, text: string, follow: () => void): boolean {
    this.#steps = Math.max(this.#steps, 0) + STEPS_PER_STATEMENT + text.length;
    this.#deadline = performance.now() + MAX_SECONDS * SECOND_MS;
    this.location = { file: this.location.file, line };
    this.#text = text;
    try {
      this.statement(line, text, follow);
    } catch (error) {
      if (error instanceof Jump) return this.#endJump(error);
      if (error instanceof LimitReached) this.report.failed(undefined, error.message);
      else if (isOverflow(error)) this.report.failed(undefined, OVERFLOW);
      else throw error;
    }
    return true;
  }

  #endJump({ kind, value }: Jump): boolean {
    if (kind === 'break' || kind === 'continue') {
      this.report.failed(undefined, `This ${kind} is outside any loop.`);
      return true;
    }
    const verdict = kind === 'exit' && value && value !== '0' ? 'failed' : 'kept';
    this.report[verdict](undefined, 'The script ends here, so what follows is not carried out.');
    return false;
  }

  /** Runs `body` while `next` holds. Returns whether it got to the end without a `break`. */
  loop(next: (round: number) => boolean, body: () => void): boolean {
    for (let round = 0; next(round); round++) {
      if (round === MAX_ROUNDS)
        throw new LimitReached(
          `A loop reaches the limit of ${MAX_ROUNDS} rounds, so this is cut short.`,
        );
      this.spend(1);
      try {
        body();
      } catch (error) {
        const kind = error instanceof Jump && error.kind;
        if (kind === 'break') return false;
        if (kind !== 'continue') throw error;
      }
    }
    return true;
  }

  call(name: string, body: () => Value): Value {
    this.#uncalled.delete(name);
    if (this.#callDepth === MAX_CALL_DEPTH)
      throw new LimitReached(
        `Calls reach the limit of ${MAX_CALL_DEPTH} deep, so this is cut short.`,
      );
    this.#callDepth++;
    try {
      return body();
    } catch (error) {
      if (error instanceof Jump && error.kind === 'return') return error.value;
      throw error;
    } finally {
      this.#callDepth--;
    }
  }

  /** As `try` and `finally`, but a limit skips `last`, which could meet it again at every level. */
  ensuring(body: () => void, last: () => void): void {
    try {
      body();
    } catch (error) {
      if (!(error instanceof LimitReached)) last();
      throw error;
    }
    last();
  }

  /** Returns what `body` raised, if anything. */
  guarded(body: () => void): Raised | undefined {
    this.guards++;
    try {
      body();
      return undefined;
    } catch (error) {
      if (error instanceof Raised) return error;
      throw error;
    } finally {
      this.guards--;
    }
  }
}

/** What a script reaches outside itself. */
export interface Host {
  /** A method of AdminTask, AdminConfig or another of wsadmin's objects. */
  invoke(object: string, method: string, values: Value[]): Value;
  /** Text that wsadmin once printed. */
  output(text: string): void;
}

export const isAdminObject = (name: string) => /^(Admin[A-Z]\w*|Help)$/.test(name);

const PROMPT = /wsadmin>[ \t]*/y;
const OUTPUT =
  /"?\{\s?\w+=(?:(?!\n(?:"?\{|wsadmin>)).){0,20000}?\}"?(?=[ \t]*$)|WASX\d{4}[A-Z]:[^\n]*|['"]?[\w.-]{0,256}\(cells\/[^\n]*/msy;

export function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}

export const promptAt = (text: string, at: number) => matchAt(PROMPT, text, at);
export const outputAt = (text: string, at: number) => matchAt(OUTPUT, text, at);
export const linesIn = (text: string) => text.split('\n').length - 1;
