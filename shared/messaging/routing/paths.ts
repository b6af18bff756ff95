import { relativeTo, reversePathOf } from '../../api/values/routing-paths.ts';
import type { Destination } from '../../catalog/destination.ts';
import type { StoredMessage } from '../../storage/message.ts';
import { edited, type Message } from '../../storage/message.ts';

export const pathOf = ({ content }: Message) => content.forwardRoutingPath ?? [];

/** Applies a destination's default forward path, and its reply destination. A second time changes nothing. */
export function withPaths({ bus, settings, foreign }: Destination, messages: Message[]): Message[] {
  const { defaultForwardRoutingPath: byDefault, replyDestination, replyDestinationBus } = settings;
  if (byDefault.length === 0 && !replyDestination) return messages;
  const home = replyDestinationBus || (foreign?.bus ?? bus.name);
  const via = relativeTo(bus.name, { bus: home, destination: replyDestination });
  return messages.map((message) => {
    const back = reversePathOf(message.content) ?? [];
    const isAdded =
      replyDestination && back.length > 0 && JSON.stringify(back.at(-1)) !== JSON.stringify(via);
    return edited(message, {
      ...(pathOf(message).length === 0 &&
        byDefault.length > 0 && { forwardRoutingPath: byDefault }),
      ...(isAdded && { replyTo: undefined, reverseRoutingPath: [...back, via] }),
    });
  });
}

/** The message with the first step of its forward path taken off. */
export function pastNextHop(message: StoredMessage): StoredMessage {
  const rest = pathOf(message).slice(1);
  return edited(message, { forwardRoutingPath: rest.length > 0 ? rest : undefined });
}
