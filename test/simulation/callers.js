import { statusOfCode } from '../../shared/errors.ts';

/** What a fault, or a rule of the topology, may answer. Anything else ends the run. */
const EXPECTED = ['Unavailable', 'LeaseLost', 'DestinationFull', 'ReceiveNotAllowed'];

/** A place or a flow may have `refusals` of its own. */
export const expectedAt = ({ refusals = [] }) => [...EXPECTED, ...refusals];

/** Makes one request. With neither an `answer` nor a `refusal`, its outcome is unknown. */
export async function attempt({ time }, request, expected = EXPECTED) {
  const began = time.now();
  try {
    const answer = await request();
    return { began, ended: time.now(), answer };
  } catch (error) {
    if (!expected.includes(error.code)) throw error;
    return {
      began,
      ended: time.now(),
      refusal: statusOfCode[error.code] < 500 ? error : undefined,
    };
  }
}

/** Repeats a request until it is answered, or `isFinal` accepts a refusal. */
export async function insist(run, request, isFinal = () => false, expected = EXPECTED) {
  const began = run.time.now();
  for (let tries = 1; tries < 2000; tries++) {
    const outcome = await attempt(run, request, expected);
    if (outcome.answer || (outcome.refusal && isFinal(outcome.refusal)))
      return { ...outcome, began, tries };
    await run.time.sleep(run.dice.below(Math.min(2000, 50 * tries)));
  }
  throw new Error(`No answer, ever, to ${request}`);
}
