import { useState } from 'preact/hooks';
import { SYSTEM_EXCEPTIONS } from '../../shared/api/values/names.ts';
import type { DestinationName } from '../api/destinations.ts';
import { DestinationInput, type InputProps, NumberInput } from './inputs.tsx';

const MODES = ['None', 'System', 'Specify'] as const;
type Mode = (typeof MODES)[number];

function modeOf(value?: DestinationName): Mode {
  if (value === '') return 'None';
  return value === undefined || String(value).startsWith(SYSTEM_EXCEPTIONS) ? 'System' : 'Specify';
}

interface Props extends InputProps<DestinationName> {
  /** What stands for the system's: nothing, unless that would inherit another. */
  system?: string;
}

export function ExceptionInput({ value, set, system, label, id }: Props) {
  const [isSpecified, setSpecified] = useState(false);
  const mode = isSpecified ? 'Specify' : modeOf(value);
  function choose(next: Mode): void {
    setSpecified(next === 'Specify');
    set({ None: '', System: system, Specify: undefined }[next]);
  }
  function specify(name: unknown): void {
    setSpecified(true);
    set(name);
  }
  return (
    <div class="list">
      <div class="row" role="radiogroup" aria-label={label}>
        {MODES.map((one) => (
          <label key={one} class="option">
            <input type="radio" name={id} checked={mode === one} onChange={() => choose(one)} />
            {one}
          </label>
        ))}
      </div>
      {mode === 'Specify' && (
        <DestinationInput label="Exception queue" isNeeded value={value} set={specify} />
      )}
    </div>
  );
}

/** Off, the wait is the engine's. */
export function RetryInput({
  isOwn,
  fallback,
  ...props
}: InputProps & { isOwn: boolean; fallback: unknown }) {
  const [isOverridden, setOverridden] = useState(isOwn);
  function toggle(): void {
    setOverridden(!isOverridden);
    props.set(isOverridden ? undefined : fallback);
  }
  return (
    <div class="list">
      <label class="option">
        <input type="checkbox" checked={isOverridden} onChange={toggle} />
        Override the engine's blocked retry timeout
      </label>
      {isOverridden && <NumberInput {...props} />}
    </div>
  );
}
