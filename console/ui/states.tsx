import type { ComponentChildren } from 'preact';
import type { Page } from '../../client/admin/listing.ts';
import type { Loading } from '../api/hooks.ts';
import { words } from './words.ts';

export function Failure({ error, retry }: { error?: Error; retry?: () => void }) {
  if (!error) return null;
  return (
    <div class="notice bad" role="alert">
      <span>{error.message}</span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export const Done = ({ children }: { children: ComponentChildren }) => (
  <div role="status">{children && <div class="notice good">{children}</div>}</div>
);

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="card empty">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

/** What was loaded stays in view, under the error, when a later load fails. */
export function Loaded<Value>({
  from,
  children,
}: {
  from: Loading<Value>;
  children: (value: Value) => ComponentChildren;
}) {
  const { value, error, reload } = from;
  return (
    <>
      <Failure error={error} retry={reload} />
      {value === undefined ? !error && <p class="loading">Loading…</p> : children(value)}
    </>
  );
}

export const More = ({ of }: { of: { value?: Page<unknown>; more(): void } }) =>
  of.value?.cursor ? (
    <div class="toolbar">
      <button type="button" onClick={of.more}>
        Look further
      </button>
      <span class="muted">This is not the end of the list.</span>
    </div>
  ) : null;

const TONES = {
  good: /^(started|up|open|done|acknowledged)$/,
  warn: /^(paused|draining|delayed|warning|unknown|moved|expired|discarded|retrying)$/,
  bad: /stopped|closed|^(down|failed|refused)$/i,
};

export function Badge({ of }: { of: string }) {
  const [tone = ''] = Object.entries(TONES).find(([, states]) => states.test(of)) ?? [];
  return <span class={`badge ${tone}`}>{words(of)}</span>;
}
