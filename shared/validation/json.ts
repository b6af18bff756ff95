import { BrokerError, quoted } from '../errors.ts';

/** Only a number with this many digits, or with a large exponent, can be rounded to a whole one. */
const LONG_NUMBER = /[:,[]\s*-?\d(?:[\d.]{16}|[\d.]{0,15}e[+-]?\d{3})/i;

function isWhole(literal: string): boolean {
  const [, whole = '', fraction = '', exponent = 0] =
    /(\d+)\.?(\d*)(?:e(.+))?/i.exec(literal) ?? [];
  return !/[1-9]/.test((whole + fraction).slice(Math.max(0, whole.length + Number(exponent))));
}

/** Parses a request. A fraction that would be rounded to a whole number, and so change type, is refused. */
export function parseJson(text: string): unknown {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new BrokerError('InvalidRequest', `The body is not JSON: ${(error as Error).message}.`);
  }
  if (!LONG_NUMBER.test(text)) return json;
  const outsideStrings = text.replace(/\\./g, '').replace(/"[^"]*"/g, '');
  for (const [literal] of outsideStrings.matchAll(/\d[\d.e+-]*/gi)) {
    if (Number.isInteger(Number(literal)) && !isWhole(literal)) {
      throw new BrokerError(
        'InvalidRequest',
        `JSON cannot carry ${quoted(literal)} exactly. Send it as a string.`,
      );
    }
  }
  return json;
}
