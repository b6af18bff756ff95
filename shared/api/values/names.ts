// The names that the broker gives, or keeps for itself.

/** An engine's name follows. */
export const SYSTEM_EXCEPTIONS = '_SYSTEM.Exception.Destination.';

/**
 * Takes the settings of a bus's destinations and subscriptions, and tells by name whether a destination there is an
 * exception destination: an engine's own, or one that any of them names.
 */
export function exceptionTestFor(all: { exceptionDestination?: unknown }[]) {
  const named = new Set(all.map(({ exceptionDestination }) => exceptionDestination));
  return (name: string) => name.startsWith(SYSTEM_EXCEPTIONS) || named.has(name);
}

export const DEFAULT_BUS = 'default';

export const DEFAULT_ENGINE = 'main';

export const DEFAULT_TOPIC_SPACE = 'Default.Topic.Space';

export const isSystemName = (name: string) => name.startsWith('_SYSTEM.');

export const systemQueueName = ({ name }: { name: string }) => SYSTEM_EXCEPTIONS + name;

/** The temporary queues in which the broker collects each user's replies. */
export const REPLY_QUEUES = '_Q.replies.';

/** A link is stored as its transmission queue. */
export const linkQueueName = (foreignBus: string) => `_SYSTEM.Link.${foreignBus}`;
