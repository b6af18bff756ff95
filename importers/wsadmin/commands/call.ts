import type * as z from 'zod/mini';
import { name as nameSchema } from '../../../shared/validation/fields.ts';
import { didYouMean } from '../../../shared/validation/nearest.ts';
import type { CommandReport } from '../../common/report.ts';
import { holdsUnknown, howToSupply, isRefusal, Refusal, readable } from '../script/values.ts';
import type { Cell } from './cell.ts';

type Verdict = keyof CommandReport;

/** What a parameter has become, or undefined if it is kept as it is. */
export type Outcome = [verdict: Verdict, note?: string] | undefined;

export interface Command {
  /** For `AdminTask.help`. */
  summary: string;
  /** The parameters that it carries over. */
  parameters: string[];
  /** Those that it only reports, by a pattern for their names. */
  others?: [names: RegExp, verdict: Verdict, note: string][];
  /** Commands of a later phase wait for the last file, since what they name may not be defined yet. */
  phase?: 1 | 2;
  carryOut(call: Call, cell: Cell): string | undefined;
}

export function valid<T>(schema: z.ZodMiniType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  const options = issue?.code === 'invalid_value' && `Expected one of ${issue.values.join(', ')}.`;
  throw new Refusal(options || issue?.message);
}

export const validName = (text: string) => valid(nameSchema, text);

export function flagOf(text: string): boolean {
  if (!/^(true|false|)$/i.test(text)) throw new Refusal('Expected TRUE or FALSE.');
  return text.toLowerCase() !== 'false';
}

export const wholeOf = (text: string) => (/^[-+]?\d+$/.test(text) ? Number(text) : Number.NaN);

/** One use of a command: its parameters, and what has been found about each. */
export class Call {
  readonly #report: CommandReport;
  readonly #given = new Map<string, { name: string; text: string; isRead?: boolean }>();
  readonly #judged = new Set<string | undefined>();
  /** Kept back until the command's own verdict, which comes first, is known. */
  #pending: [Verdict, string | undefined, string | undefined][] | undefined = [];

  constructor(report: CommandReport, parameters: [string, string][]) {
    this.#report = report;
    for (const [name, text] of parameters) {
      const earlier = this.#given.get(name.toLowerCase());
      if (earlier) this.#pending?.push(['notApplicable', earlier.name, 'It is given again.']);
      this.#given.set(name.toLowerCase(), { name, text });
    }
  }

  say(verdict: Verdict, parameter: string | undefined, note?: string): void {
    this.#judged.add(parameter?.toLowerCase());
    if (this.#pending) this.#pending.push([verdict, parameter, note]);
    else if (note) this.#report[verdict](parameter, readable(note));
    else this.#report.kept(parameter);
  }

  /** The command has no counterpart, and so neither have its parameters. */
  dismiss(why: string): void {
    this.say('notApplicable', undefined, why);
    for (const { name } of this.#given.values()) this.say('notApplicable', name, why);
  }

  /** Fails a parameter that was acceptable on its own. */
  overrule(parameter: string, note: string): void {
    this.#pending &&= this.#pending.filter(([, about]) => about !== parameter);
    this.say('failed', parameter, note);
  }

  /** Its verdict will come after the last file. */
  postpone(parameter: string): void {
    this.#judged.add(parameter.toLowerCase());
  }

  /** As written, even if it holds an unknown. */
  peek(parameter: string): string | undefined {
    return this.#given.get(parameter.toLowerCase())?.text;
  }

  /** For a parameter whose fault refuses the whole command. */
  get(parameter: string): string | undefined {
    const given = this.#given.get(parameter.toLowerCase());
    if (!given) return undefined;
    if (holdsUnknown(given.text)) throw new Refusal(`-${parameter}: ${howToSupply(given.text)}`);
    given.isRead = true;
    return given.text || undefined;
  }

  need(parameter: string): string {
    const text = this.get(parameter);
    if (text === undefined) throw new Refusal(`The command needs -${parameter}.`);
    return text;
  }

  /** For a parameter whose fault fails only itself. */
  with(parameter: string, use: (text: string) => Outcome): void {
    const given = this.#given.get(parameter.toLowerCase());
    if (!given) return;
    given.isRead = true;
    this.attempt(parameter, () => {
      if (holdsUnknown(given.text)) throw new Refusal(howToSupply(given.text));
      return use(given.text);
    });
  }

  attempt(parameter: string, act: () => Outcome): void {
    try {
      const outcome = act();
      if (outcome) this.say(outcome[0], parameter, outcome[1]);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.say('failed', parameter, error.message);
    }
  }

  /** Reports a command that was not carried out, and what it had added by then. */
  refuse(verdict: Verdict, why: string): void {
    const added = this.#pending?.filter(([, parameter]) => parameter === undefined) ?? [];
    this.#pending = undefined;
    this.say(verdict, undefined, why);
    for (const finding of added) this.say(...finding);
  }

  /** Reports the command, and then every parameter. */
  close({ parameters, others = [] }: Command): void {
    if (!this.#judged.has(undefined)) this.say('kept', undefined);
    for (const [key, { name, isRead }] of this.#given) {
      if (this.#judged.has(key)) continue;
      const other = others.find(([names]) => names.test(name));
      if (isRead) this.say('kept', name);
      else if (other) this.say(other[1], name, other[2]);
      else if (parameters.some((known) => known.toLowerCase() === key))
        this.say('notApplicable', name, 'It has no effect together with the other parameters.');
      else
        this.say(
          'failed',
          name,
          `The command has no such parameter.${didYouMean(name, parameters)}`,
        );
    }
    const pending = this.#pending ?? [];
    this.#pending = undefined;
    pending.sort((a, b) => Number(a[1] !== undefined) - Number(b[1] !== undefined));
    for (const finding of pending) this.say(...finding);
  }
}
