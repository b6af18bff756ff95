import { limits } from '../../limits.ts';

/** Counts what an answer has room for. The first message always fits. */
export class AnswerBudget {
  #messages: number;
  #bytes: number = limits.encodedBytes;
  #empty = true;
  readonly #overhead: number;

  /** `taken` are the sizes of the messages that the answer has already. */
  constructor(messages: number, taken: number[] = [], overhead = 2) {
    this.#overhead = overhead;
    this.#messages = messages;
    for (const size of taken) this.admit(size);
  }

  get spent(): boolean {
    return this.#messages === 0;
  }

  get isEmpty(): boolean {
    return this.#empty;
  }

  /** Makes room for a message of this size, or for it alone. After one refusal, it refuses all. */
  admit(size: number, isAlone = false): boolean {
    // As they are stored, escaping at most doubles the headers, and a body that it would lengthen more is sent as base64.
    this.#bytes -= this.#overhead * (size + 300);
    if ((this.#bytes < 0 || isAlone) && !this.#empty) this.#messages = 0;
    if (this.spent) return false;
    this.#messages = isAlone ? 0 : this.#messages - 1;
    this.#empty = false;
    return true;
  }
}
