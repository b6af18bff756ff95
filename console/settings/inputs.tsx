import { useState } from 'preact/hooks';
import type { DestinationName } from '../api/destinations.ts';

export interface InputProps<Value = unknown> {
  value: Value | undefined;
  /** Undefined is no value. */
  set(value: unknown): void;
  label: string;
  id?: string;
}

/** Ties an input to its row's label, help and fault. One within a list has only its own label. */
const labelled = ({ id, label }: { id?: string; label: string }) =>
  id ? { id, 'aria-describedby': `${id}-help` } : { 'aria-label': label };

export function TextInput(
  props: InputProps<string> & { placeholder?: string; isSecret?: boolean; isNeeded?: boolean },
) {
  return (
    <input
      {...labelled(props)}
      {...(props.isSecret ? ({ type: 'password' } as const) : ({ type: 'text' } as const))}
      required={props.isNeeded}
      autocomplete="off"
      spellcheck={false}
      placeholder={props.placeholder}
      value={props.value ?? ''}
      onInput={(event) => props.set(event.currentTarget.value || undefined)}
    />
  );
}

/** What is not a number stays text, for the broker to refuse in its own words. */
export const numberIn = (text: string) =>
  text.trim() === '' ? undefined : Number.isFinite(Number(text)) ? Number(text) : text;

export function NumberInput(props: InputProps) {
  // "1." must stay as typed, though it is the number 1.
  const [typed, setTyped] = useState('');
  return (
    <input
      {...labelled(props)}
      class="short"
      inputMode="decimal"
      placeholder="Default"
      value={numberIn(typed) === props.value ? typed : String(props.value ?? '')}
      onInput={({ currentTarget: { value } }) => {
        setTyped(value);
        props.set(numberIn(value));
      }}
    />
  );
}

export function Choice(props: InputProps & { options: readonly unknown[]; isRequired?: boolean }) {
  const { options, value, set, isRequired } = props;
  const text = (option: unknown) =>
    option === true ? 'Yes' : option === false ? 'No' : String(option);
  return (
    <select
      {...labelled(props)}
      value={String(value ?? '')}
      onChange={(event) => set(options.find((one) => String(one) === event.currentTarget.value))}
    >
      {(!isRequired || value === undefined) && <option value="">Default</option>}
      {options.map((option) => (
        <option key={option} value={String(option)}>
          {text(option)}
        </option>
      ))}
    </select>
  );
}

export const Switch = (props: InputProps<boolean>) => (
  <input
    {...labelled(props)}
    type="checkbox"
    checked={props.value}
    onChange={(event) => props.set(event.currentTarget.checked)}
  />
);

export function DestinationInput({
  value,
  set,
  label,
  id,
  isNeeded,
}: InputProps<DestinationName> & { isNeeded?: boolean }) {
  const { bus, destination } =
    typeof value === 'object' ? value : { bus: undefined, destination: value };
  const put = (name: unknown, onBus: unknown) =>
    set(onBus ? { bus: onBus, destination: name ?? '' } : name);
  return (
    <div class="row">
      <TextInput
        id={id}
        label={label}
        placeholder="Destination"
        isNeeded={isNeeded}
        value={destination}
        set={(name) => put(name, bus)}
      />
      <TextInput
        label={`Bus of ${label}`}
        placeholder="Bus, if another"
        value={bus}
        set={(name) => put(destination, name)}
      />
    </div>
  );
}

export const Remove = ({ label, remove }: { label: string; remove(): void }) => (
  <button type="button" class="quiet" aria-label={`Remove ${label}`} onClick={remove}>
    ✕
  </button>
);
