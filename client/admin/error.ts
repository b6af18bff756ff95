import type { ErrorCode, ErrorDetails } from '../../shared/errors.ts';

/** What the broker refused, or `Unreachable` if no answer came. */
export class BuswayError extends Error {
  override readonly name = 'BuswayError';
  readonly code: ErrorCode | 'Unreachable';
  /** Zero if there was no answer. */
  readonly status: number;
  /** With `LeaseLost`: the receipts whose leases had ended. */
  readonly lost: string[];
  /** With `InvalidSelector`: where the fault is, from 1. */
  readonly position?: number;
  /** With a malformed MQRFH or MQRFH2: where the fault is, in bytes from 0. */
  readonly offset?: number;
  /** Whether an earlier attempt at the same call may have taken effect. */
  isRepeat = false;

  constructor(problem: Problem, options?: ErrorOptions) {
    super(problem.detail, options);
    this.code = problem.code;
    this.status = problem.status;
    this.lost = problem.lost ?? [];
    this.position = problem.position;
    this.offset = problem.offset;
  }
}

export interface Problem extends ErrorDetails {
  code: BuswayError['code'];
  status: number;
  detail: string;
}
