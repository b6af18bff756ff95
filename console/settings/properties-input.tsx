import { useState } from 'preact/hooks';
import {
  type Properties,
  type Property,
  propertyTypes,
} from '../../shared/api/values/property-values.ts';
import { Choice, type InputProps, numberIn, Remove, TextInput } from './inputs.tsx';

interface Row {
  name?: string;
  type: string;
  text?: string;
  /** As it came, until the row is edited. */
  original?: Property;
}

export const partsOf = (property: Property) =>
  typeof property === 'object'
    ? { type: property.type, text: String(property.value) }
    : { type: typeof property, text: String(property) };

function propertyIn({ type, text = '', original }: Row): unknown {
  if (original !== undefined) return original;
  if (type === 'string') return text;
  if (type === 'boolean' && /^(true|false)$/.test(text)) return text === 'true';
  if (type !== 'number') return { type, value: text };
  const value = numberIn(text);
  return typeof value === 'number' ? value : { type: 'double', value: text };
}

export function PropertiesInput({ value = {}, set, label, id }: InputProps<Properties>) {
  const [rows, setRows] = useState<Row[]>(() =>
    Object.entries(value).map(([name, original]) => ({ name, original, ...partsOf(original) })),
  );
  function put(next: Row[]): void {
    setRows(next);
    const entries = next
      .filter(({ name, text }) => name || text)
      .map((row) => [row.name ?? '', propertyIn(row)]);
    set(entries.length > 0 ? Object.fromEntries(entries) : undefined);
  }
  return (
    <div class="list">
      {rows.map((row, index) => {
        const edit = (part: keyof Row) => (given: unknown) =>
          put(rows.with(index, { ...row, original: undefined, [part]: given }));
        const path = `property ${index + 1}`;
        return (
          <div class="row" key={index}>
            <TextInput
              label={`Name of ${path}`}
              placeholder="Name"
              value={row.name}
              set={edit('name')}
            />
            <Choice
              label={`Type of ${path}`}
              isRequired
              options={['number', ...propertyTypes]}
              value={row.type}
              set={edit('type')}
            />
            <TextInput
              label={`Value of ${path}`}
              placeholder="Value"
              value={row.text}
              set={edit('text')}
            />
            <Remove label={path} remove={() => put(rows.toSpliced(index, 1))} />
          </div>
        );
      })}
      <button
        type="button"
        id={id}
        aria-label={`Add to ${label}`}
        onClick={() => put([...rows, { type: 'string' }])}
      >
        Add a property
      </button>
    </div>
  );
}
