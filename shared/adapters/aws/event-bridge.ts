import {
  EventBridgeClient,
  type EventBridgeClientConfig,
  PutEventsCommand,
} from '@aws-sdk/client-eventbridge';
import { backoffMs, sleep, systemClock } from '../../ports/clock.ts';
import { EVENT_SOURCE, type Events, type WakeUp } from '../../ports/events.ts';
import { clientConfig, rethrow, unavailable } from './sdk.ts';

const ATTEMPTS = 3;

export class EventBridgeEvents implements Events {
  readonly #client: EventBridgeClient;
  readonly #bus: string;

  constructor(bus: string, config?: EventBridgeClientConfig) {
    this.#client = new EventBridgeClient({ ...clientConfig(2000), ...config });
    this.#bus = bus;
  }

  async publish(event: WakeUp): Promise<void> {
    const entry = {
      EventBusName: this.#bus,
      Source: EVENT_SOURCE,
      DetailType: event.type,
      Detail: JSON.stringify(event),
    };
    // An entry can fail inside a successful answer, and the SDK does not retry that.
    for (let attempt = 1; ; attempt++) {
      const answer = await this.#client
        .send(new PutEventsCommand({ Entries: [entry] }))
        .catch(rethrow);
      if (!answer.FailedEntryCount) return;
      if (attempt === ATTEMPTS) throw unavailable(new Error(answer.Entries?.[0]?.ErrorCode));
      await sleep(systemClock, backoffMs(attempt + 4, 400));
    }
  }
}
