import fc from 'fast-check';

const { BUSWAY_SEED = '1', BUSWAY_FUZZ_SECONDS } = process.env;

/** Checks some seeded cases or, with `BUSWAY_FUZZ_SECONDS`, as many as fit in that time. */
export function fuzz(numRuns, ...property) {
  const seed = [...BUSWAY_SEED].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) | 0, 0);
  const length = BUSWAY_FUZZ_SECONDS
    ? { numRuns: 1e9, interruptAfterTimeLimit: BUSWAY_FUZZ_SECONDS * 1000 }
    : { numRuns };
  const result = fc.check(fc.property(...property), { seed, ...length });
  if (result.failed)
    throw new Error(fc.defaultReportMessage(result), { cause: result.errorInstance });
  if (BUSWAY_FUZZ_SECONDS) console.info(`${result.numRuns} cases`);
}

const AWKWARD = [
  ...'__proto__ constructor toString 0 -1 1e999 99999999999999999999 \0 \uFDD0 é 😀'.split(' '),
  ...'\n\t "\'\\()[]{}<>*&#;:,.=@/$%+-',
  '',
  'x'.repeat(300),
];

const tokensOf = (text) => text.match(/\w+|./gsu) ?? [];

/** A sample with a few of its words and signs dropped, added, replaced, or copied from elsewhere in it. */
function mutationsOf(samples) {
  const token = fc.oneof(
    fc.constantFrom(...new Set(samples.flatMap(tokensOf))),
    fc.constantFrom(...AWKWARD),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  const place = fc.noBias(fc.nat());
  const edit = fc.oneof(
    fc.record({ at: place, dropped: fc.nat(1), added: token }),
    fc.record({ at: place, dropped: fc.nat(30), from: place, copied: fc.nat(30) }),
  );
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 5 }))
    .map(([sample, edits]) => {
      const tokens = tokensOf(sample);
      for (const { at, dropped, added, from, copied } of edits) {
        const places = tokens.length + 1;
        tokens.splice(
          at % places,
          dropped,
          added ??
            tokens
              .slice(from % places)
              .slice(0, copied)
              .join(''),
        );
      }
      return tokens.join('');
    });
}

/** Mostly mutations of the samples, and sometimes any text at all. */
export const textLike = (...samples) =>
  fc.oneof(
    { arbitrary: mutationsOf(samples), weight: 8 },
    fc.string({ size: 'medium' }),
    fc.string({ unit: 'binary', size: 'medium' }),
  );

/** What `read` returns, or undefined if it throws an error that `isClear`. */
export function unlessRefused(isClear, read) {
  try {
    return read();
  } catch (error) {
    if (!isClear(error)) throw error;
    return undefined;
  }
}
