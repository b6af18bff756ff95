import { useState } from 'preact/hooks';
import type { Values } from './schema.ts';

/** The changes to what was shown. Null clears a setting, as in a PATCH. */
export function useDraft(view: Values, initial: Values = {}) {
  const [changes, setChanges] = useState(initial);
  const sources = view.sources as Record<string, string> | undefined;

  /** Whether it was set here, and is neither a default nor inherited. */
  const isOwn = (name: string) =>
    sources ? /^(destination|subscription)$/.test(sources[name] ?? '') : view[name] !== undefined;

  function set(name: string, value: unknown): void {
    // Giving an inherited wait its present value is still a change: it stops following the engine.
    const isPinned = name === 'blockedRetryTimeoutMs' && !isOwn(name);
    const isSame = isPinned
      ? value === undefined
      : JSON.stringify(value) === JSON.stringify(view[name]);
    setChanges(({ [name]: _, ...others }) =>
      isSame ? others : { ...others, [name]: value ?? null },
    );
  }

  return {
    view,
    changes,
    set,
    isOwn,
    sourceOf: (name: string) => sources?.[name],
    get: (name: string) => (name in changes ? (changes[name] ?? undefined) : view[name]),
  };
}

export type Draft = ReturnType<typeof useDraft>;
