import { useAction } from '../api/hooks.ts';
import { Failure } from '../ui/states.tsx';
import { counted } from '../ui/words.ts';
import { useDraft } from './draft.ts';
import { appliesTo, isReported, sectionsOf } from './layout.ts';
import { faultsIn, isFixed, type Schema, type Values } from './schema.ts';
import { Setting } from './setting.tsx';

interface Props {
  /** As in a path: `destinations`. */
  kind: string;
  fields: Record<string, Schema>;
  /** Absent, the form creates. */
  view?: Values;
  save(changes: Values): Promise<void>;
  discard(): void;
}

export function SettingsForm({ kind, fields, view, save, discard }: Props) {
  const isDestination = kind === 'destinations';
  const draft = useDraft(view ?? {}, !view && isDestination ? { type: 'queue' } : {});
  const { run, isBusy, error } = useAction();
  const hasExceptionChoice = 'exceptionDestination' in fields && kind !== 'engines';
  const isBlocking = hasExceptionChoice && draft.get('exceptionDestination') === '';

  const applicable = Object.keys(fields).filter((name) =>
    appliesTo(isDestination ? draft.get('type') : undefined, name),
  );
  const names = applicable.filter((name) => {
    if (name === 'blockedRetryTimeoutMs' && hasExceptionChoice) return isBlocking;
    if (!isReported(kind, name)) return true;
    return view ? name in view : name === 'name' || name === 'pattern';
  });
  const changes = Object.entries(draft.changes).filter(([name]) => applicable.includes(name));
  const { '': otherFault, ...faults } = faultsIn(error?.message ?? '', names);

  function submit(event: Event): void {
    event.preventDefault();
    run(() => save(Object.fromEntries(changes)));
  }

  return (
    <form class="stack settings" onSubmit={submit}>
      {sectionsOf(names).map(([title, some], index) => (
        <details key={title} class="card" open={view !== undefined || index === 0}>
          <summary>{title}</summary>
          {some.map((name) => {
            const schema = fields[name] as Schema;
            const isReadOnly = view && (isReported(kind, name) || isFixed(schema));
            return (
              <Setting
                key={name}
                {...{ name, schema, draft, isReadOnly, isBlocking }}
                fault={faults[name]}
              />
            );
          })}
        </details>
      ))}
      <footer class="sticky">
        <Failure error={otherFault ? new Error(otherFault) : undefined} />
        {view && (
          <span class="muted">
            {changes.length > 0 ? counted(changes.length, 'change') : 'No changes'}
          </span>
        )}
        <button type="button" disabled={view && changes.length === 0} onClick={discard}>
          {view ? 'Discard' : 'Cancel'}
        </button>
        <button type="submit" class="solid" disabled={isBusy || (view && changes.length === 0)}>
          {view ? 'Save' : 'Create'}
        </button>
      </footer>
    </form>
  );
}
