/**
 * Hands out tokens under strict order, one at a time for each group: SQS FIFO on AWS, memory
 * embedded. A token may be lost or doubled, so it decides who looks at a group, never who gets it.
 */
export interface GroupTokens {
  /** Does nothing if the queue exists. */
  create(queue: string): Promise<void>;
  /** Does nothing if the queue is gone. */
  destroy(queue: string): Promise<void>;
  offer(queue: string, group: string, note: string): Promise<void>;
  /** Hides the token, and so its group, for `hideMs`. May wait up to `waitMs` for one. */
  take(queue: string, options: { waitMs: number; hideMs: number }): Promise<GroupToken | undefined>;
  /** Offers a taken token again after `hideMs`. */
  putBack(queue: string, handle: string, hideMs: number): Promise<void>;
  finish(queue: string, handle: string): Promise<void>;
}

export interface GroupToken {
  group: string;
  note: string;
  handle: string;
}
