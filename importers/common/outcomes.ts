import type * as z from 'zod/mini';
import type {
  DestinationDefinition,
  SubscriptionDefinition,
} from '../../shared/api/schemas/definitions.ts';
import { destinationEdit, subscriptionEdit } from '../../shared/api/schemas/destinations.ts';
import { BrokerError, quoted } from '../../shared/errors.ts';
import { name } from '../../shared/validation/fields.ts';
import type { CommandReport } from './report.ts';

export type Settings = DestinationDefinition & SubscriptionDefinition;

/** What an attribute comes to. A setting that is undefined is cleared. */
export interface Outcome {
  set?: Settings;
  verdict?: keyof CommandReport;
  note?: string;
}

export const approximated = (note: string, set?: Settings): Outcome => ({
  verdict: 'approximated',
  note,
  set,
});
export const notApplicable = (note: string): Outcome => ({ verdict: 'notApplicable', note });
export const risk = (note: string, set?: Settings): Outcome => ({ verdict: 'risk', note, set });

/** Both vendors retry a message for ever by default. */
export const UNLIMITED_DELIVERIES = 2 ** 31 - 1;

export function refuse(message: string): never {
  throw new BrokerError('InvalidRequest', message);
}

/** Deep nesting fills the stack, and so does a regular expression that repeats millions of times. */
export const isOverflow = (error: unknown) => error instanceof RangeError;
export const OVERFLOW = 'This is nested beyond the limit, or is too long.';

/** A refusal, ours or from one of the broker's own checks, becomes a finding. False after one. */
export function attempt(report: CommandReport, attribute: string | undefined, work: () => void) {
  try {
    work();
    return true;
  } catch (error) {
    if (isOverflow(error)) report.failed(attribute, OVERFLOW);
    else if (error instanceof BrokerError) report.failed(attribute, error.message);
    else throw error;
    return false;
  }
}

export function valid<T>(schema: z.ZodMiniType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  return refuse(`${quoted(String(value))}: ${result.error.issues[0]?.message}`);
}

export const validName = (text: string | undefined) =>
  valid(name, text || refuse('Expected a name.'));

export const wholeNumber = (text: string, min = 0, max = Number.MAX_SAFE_INTEGER) =>
  /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max
    ? Number(text)
    : refuse(`${quoted(text)} is not a whole number from ${min} to ${max}.`);

/** A table that is safe to look up by any text. A key may list several, with blanks between. */
export const table = <T>(rows: Record<string, T>) =>
  new Map(
    Object.entries(rows).flatMap(([keys, row]) =>
      keys.split(' ').map((key): [string, T] => [key, row]),
    ),
  );

const schemas: Record<string, z.ZodMiniType> = {
  ...destinationEdit.shape,
  ...subscriptionEdit.shape,
};

export function assign(settings: object, set: Settings): void {
  for (const [key, value] of Object.entries(set)) {
    if (value === undefined) Reflect.deleteProperty(settings, key);
    else Reflect.set(settings, key, value);
  }
}

/** Carries out one attribute, and reports it. A value that the broker would refuse changes nothing. */
export function applyOutcome(
  report: CommandReport,
  attribute: string | undefined,
  settings: object,
  translate: () => Outcome,
): boolean {
  return attempt(report, attribute, () => {
    const { set = {}, verdict = 'kept', note } = translate();
    const given = Object.entries(set).filter(([, value]) => value !== undefined);
    for (const [key, value] of given) valid(schemas[key] as z.ZodMiniType, value);
    assign(settings, set);
    const became = given.map(([key, value]) => `${key}: ${value}`).join(', ');
    report[verdict](attribute, note ?? (became || "Busway's default."));
  });
}
