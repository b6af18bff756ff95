// The console reads this too, so it imports nothing.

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
