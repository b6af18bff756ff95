import type * as z from 'zod/mini';
import { BrokerError } from '../errors.ts';
import { limits } from '../limits.ts';
import type { Steps } from '../ports/pace.ts';
import { isDense, MOST_AT_ONCE, parseJsonInSteps } from './json.ts';
import { parse } from './parse.ts';

// The validator cannot be interrupted, and notes every fault that it finds. So a body with many
// values is shown to it one message at a time.

type Value = Record<string, unknown>;

/** `indexes` are the true places of the items that the body has been cut down to. */
type Check = (value: unknown, indexes: number[]) => Value;

const LISTS = ['send', 'messages'];

const listIn = (value: unknown) =>
  LISTS.find((name) => Array.isArray((value as Value | null)?.[name]));

function messagesIn(value: unknown): number {
  const name = listIn(value);
  const items = name ? ((value as Value)[name] as unknown[]) : [];
  return items.reduce<number>((sum, item) => sum + messagesIn(item), 0) || 1;
}

/** What is left of the allowance after counting the values. */
function countDown(value: unknown, allowance: number): number {
  let left = allowance - 1;
  if (typeof value === 'object' && value !== null)
    for (const part of Object.values(value)) if (left >= 0) left = countDown(part, left);
  return left;
}

function* itemByItem(check: Check, value: unknown, indexes: number[]): Steps<Value> {
  const name = listIn(value);
  const given = name ? ((value as Value)[name] as unknown[]) : [];
  yield;
  if (!name || given.length === 0) return check(value, indexes);
  let rest: Value = {};
  const checkItem: Check = (item, places) => {
    rest = check({ ...(value as Value), [name]: [item] }, places);
    return (rest[name] as Value[])[0] as Value;
  };
  const items: Value[] = [];
  for (const [index, item] of given.entries())
    items.push(yield* itemByItem(checkItem, item, [...indexes, index]));
  return { ...rest, [name]: items };
}

/** Parses and validates a request's JSON. Totals are checked before their parts. */
export function* readJsonBody(schema: z.ZodMiniType, text: string): Steps<unknown> {
  if (!isDense(text)) return parse(schema, yield* parseJsonInSteps(text, false), 'The body');
  const json = yield* parseJsonInSteps(text, true);
  const count = messagesIn(json);
  if (count > limits.batchMessages) {
    throw new BrokerError(
      'TooLarge',
      `The request holds ${count} messages; the limit is ${limits.batchMessages}. Split it.`,
    );
  }
  const check: Check = (value, indexes) => {
    if (countDown(value, MOST_AT_ONCE) < 0) {
      throw new BrokerError(
        'TooLarge',
        `The body holds more than ${MOST_AT_ONCE} values in one message, or beside its messages.`,
      );
    }
    const locate = (path: PropertyKey[]) =>
      path.map((step, at) =>
        at % 2 === 1 && LISTS.includes(path[at - 1] as string) ? (indexes[at >> 1] ?? step) : step,
      );
    return parse(schema, value, 'The body', locate) as Value;
  };
  return yield* itemByItem(check, json, []);
}
