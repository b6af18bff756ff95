import type { ChannelSettings, ChannelView, ListenAnswer } from '../shared/api/schemas/channels.ts';
import type { ShownMessage } from '../shared/api/schemas/messages.ts';
import { messagesPath } from './admin/paths.ts';
import { Resource } from './admin/resource.ts';
import { isTransient } from './failures.ts';
import type { Session } from './session.ts';

export interface ListenOptions {
  selector?: string;
  signal?: AbortSignal;
  /** Told how many messages went by while this listener was behind. Without it, that is an error. */
  onMissed?(count: number): void;
}

export class Channel extends Resource<ChannelView, ChannelSettings> {
  readonly #closing: AbortSignal;

  constructor({ connection, closing }: Session, path: string) {
    super(connection, path);
    this.#closing = closing;
  }

  /** Yields what is published from now on, until the signal aborts or the client closes. */
  async *listen({
    selector,
    signal,
    onMissed,
  }: ListenOptions = {}): AsyncGenerator<ShownMessage, void> {
    const stop = AbortSignal.any([this.#closing, ...(signal ? [signal] : [])]);
    // The first request does not wait, so that a retry cannot move the starting point for long.
    for (let cursor: string | undefined; !stop.aborted; ) {
      const query = { selector, cursor, limit: 1000, waitMs: cursor ? 5000 : 0 };
      const answer = await this.connection
        .call<ListenAnswer>({ method: 'GET', path: messagesPath(this.path), query, signal: stop })
        .catch((error) => {
          if (!(stop.aborted && isTransient(error))) throw error;
        });
      if (!answer) return;
      if (answer.missed > 0 && !onMissed)
        throw new Error(`This listener fell behind, and missed ${answer.missed} messages.`);
      if (answer.missed > 0) onMissed?.(answer.missed);
      cursor = answer.cursor;
      yield* answer.messages;
    }
  }
}
