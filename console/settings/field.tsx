import type { ComponentChildren } from 'preact';
import { useEffect, useId, useRef } from 'preact/hooks';
import { Prose } from '../ui/prose.tsx';
import { words } from '../ui/words.ts';

interface Props {
  name: string;
  help: string;
  fault?: string;
  isChanged?: boolean;
  note?: ComponentChildren;
  children: (input: { id: string; label: string }) => ComponentChildren;
}

export function Field({ name, help, fault, isChanged, note, children }: Props) {
  const id = useId();
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const input = ref.current?.querySelector<HTMLElement>('input, select, textarea, button');
    input?.setAttribute('aria-invalid', String(Boolean(fault)));
    if (!fault) return;
    ref.current?.closest('details')?.setAttribute('open', '');
    input?.focus();
  }, [fault]);
  const label = words(name);
  return (
    <div ref={ref} class={`field ${isChanged ? 'changed' : ''}`}>
      <div>
        <label for={id}>{label}</label>
        {label.includes(' ') && <code>{name}</code>}
      </div>
      <div>
        {children({ id, label })}
        <div id={`${id}-help`} class="help">
          {fault && (
            <p class="fault" role="alert">
              {fault}
            </p>
          )}
          <Prose text={help} /> {note}
        </div>
      </div>
    </div>
  );
}
