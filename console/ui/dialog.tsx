import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useAction } from '../api/hooks.ts';
import { Failure } from './states.tsx';

interface Props {
  title: string;
  close(): void;
  isWide?: boolean;
  children: ComponentChildren;
}

/** The browser's own dialog holds the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, close, isWide, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={ref} class={isWide ? 'wide' : ''} aria-label={title} onClose={close}>
      <header>
        <h2>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={close}>
          ✕
        </button>
      </header>
      {children}
    </dialog>
  );
}

interface OpenerProps extends Omit<Props, 'close' | 'children'> {
  label?: string;
  tone?: string;
  children: (close: () => void) => ComponentChildren;
}

export function DialogButton({ label, tone, children, ...dialog }: OpenerProps) {
  const [isOpen, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <button type="button" class={tone} onClick={() => setOpen(true)}>
        {label ?? dialog.title}
      </button>
      {isOpen && (
        <Dialog {...dialog} close={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

interface ConfirmProps {
  verb: string;
  tone?: string;
  isDisabled?: boolean;
  act(): Promise<unknown>;
  close(): void;
  children: ComponentChildren;
}

/** The body of a dialog that does one thing, and stays open if that is refused. */
export function Confirm({ verb, tone = 'danger', isDisabled, act, close, children }: ConfirmProps) {
  const { run, isBusy, error } = useAction();
  function submit(event: Event): void {
    event.preventDefault();
    run(() => act().then(close));
  }
  return (
    <form class="stack" onSubmit={submit}>
      {children}
      <Failure error={error} />
      <footer>
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button type="submit" class={`solid ${tone}`} disabled={isBusy || isDisabled}>
          {verb}
        </button>
      </footer>
    </form>
  );
}
