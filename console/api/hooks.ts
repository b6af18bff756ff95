import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import type { Page, PagedListing } from '../../client/admin/listing.ts';

export interface Loading<Value> {
  value?: Value;
  error?: Error;
  reload(): void;
}

interface Timing {
  everyMs?: number;
  isPaused?: boolean;
}

/** The client throws at once on a name that no URL can hold, which must show like any failure. */
const attempt = async <Value>(act: () => Promise<Value>) => act();

/** Loads again when `key` changes. Calls cost money on AWS, so a hidden tab makes none. */
export function useLoad<Value>(
  key: unknown,
  load: () => Promise<Value>,
  { everyMs, isPaused }: Timing = {},
): Loading<Value> {
  const id = JSON.stringify(key);
  const [state, setState] = useState<{ id?: string; value?: Value; error?: Error }>({});
  const [round, setRound] = useState(0);
  const latest = useRef(load);
  latest.current = load;
  useEffect(() => {
    if (isPaused) return undefined;
    const ended = new AbortController();
    const { signal } = ended;
    let timer: number | undefined;
    async function run(): Promise<void> {
      if (document.hidden)
        return document.addEventListener('visibilitychange', start, { once: true, signal });
      const outcome = await attempt(latest.current).then(
        (value) => ({ value, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (signal.aborted) return;
      setState((before) => ({ ...(before.id === id && before), id, ...outcome }));
      if (everyMs) timer = window.setTimeout(start, everyMs);
    }
    const start = () => void run();
    start();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [id, round, everyMs, isPaused]);
  const reload = useCallback(() => setRound((count) => count + 1), []);
  return { ...(state.id === id && state), reload };
}

/** Something that the operator asks for, which may take a while or be refused. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: Error }>({});
  function run(action: () => Promise<unknown>): void {
    setState({ isBusy: true });
    attempt(action).then(
      () => setState({}),
      (error: Error) => setState({ error }),
    );
  }
  return { ...state, run, clear: () => setState({}) };
}

/** A long list, which grows by `size` on request. */
export function usePages<Item>(key: unknown, list: () => PagedListing<Item>, size: number) {
  const first = useLoad(key, () => list().page(size));
  const [grown, setGrown] = useState<{ from?: Page<Item>; page?: Page<Item> }>({});
  const action = useAction();
  const value = grown.from === first.value ? grown.page : first.value;
  const more = () =>
    action.run(async () => {
      const next = await list().page(size, value?.cursor);
      const items = [...(value?.items ?? []), ...next.items];
      setGrown({ from: first.value, page: { items, cursor: next.cursor } });
    });
  return { value, error: first.error ?? action.error, reload: first.reload, more };
}

export function useOnScreen<Target extends Element>() {
  const ref = useRef<Target>(null);
  const [isOnScreen, setOnScreen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) =>
      setOnScreen(entries.at(-1)?.isIntersecting ?? false),
    );
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return { ref, isOnScreen };
}
