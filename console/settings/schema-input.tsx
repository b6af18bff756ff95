import type { JSX } from 'preact';
import { words } from '../ui/words.ts';
import {
  Choice,
  DestinationInput,
  type InputProps,
  NumberInput,
  Remove,
  Switch,
  TextInput,
} from './inputs.tsx';
import { PropertiesInput } from './properties-input.tsx';
import { formsOf, helpOf, type Schema, type Values } from './schema.ts';

interface Props<Value = unknown> extends InputProps<Value> {
  schema: Schema;
  /** It always has a value, so there is no "Default" to choose. */
  isRequired?: boolean;
}

function ListInput({ schema, value = [], set, label, id }: Props<unknown[]>) {
  const put = (items: unknown[]) => set(items.length > 0 ? items : undefined);
  return (
    <div class="list">
      {value.map((item, index) => (
        // Some inputs hold what was typed, which must not pass to the next item on a removal.
        <div class="row" key={`${index}/${value.length}`}>
          <SchemaInput
            schema={schema}
            label={`${label} ${index + 1}`}
            value={item}
            set={(next) => put(value.with(index, next))}
          />
          <Remove label={`${label} ${index + 1}`} remove={() => put(value.toSpliced(index, 1))} />
        </div>
      ))}
      <button
        type="button"
        id={id}
        aria-label={`Add to ${label}`}
        onClick={() => put([...value, undefined])}
      >
        Add
      </button>
    </div>
  );
}

/** An object or, where there are several forms, the one that its `type` chooses. */
function ObjectInput({ schema, value = {}, set, label }: Props<Values>) {
  const forms = formsOf(schema);
  const types = forms.map((form) => form.properties?.type?.const);
  const hasChoice = forms.length > 1;
  const form = hasChoice ? forms[types.indexOf(value.type as string)] : forms[0];
  function put(next: Values): void {
    set(Object.values(next).some((one) => one !== undefined) ? next : undefined);
  }
  return (
    <fieldset class="nested" aria-label={label}>
      {hasChoice && (
        <div>
          <span>Type</span>
          <Choice
            label={`${label}: Type`}
            options={types}
            value={value.type}
            set={(type) => put({ type })}
          />
        </div>
      )}
      {Object.entries(form?.properties ?? {})
        .filter(([, field]) => !field.const)
        .map(([name, field]) => (
          <div key={name} title={helpOf(field)}>
            <span>{words(name)}</span>
            <SchemaInput
              schema={field}
              label={`${label}: ${words(name)}`}
              value={value[name]}
              set={(next) => put({ ...value, [name]: next })}
            />
          </div>
        ))}
    </fieldset>
  );
}

export function SchemaInput(given: Props): JSX.Element {
  // The schema says which type the value has.
  const props = given as Props<never>;
  const forms = formsOf(props.schema);
  const [form = {}] = forms;
  if (form.enum) return <Choice {...props} options={form.enum} />;
  switch (form.type) {
    case 'boolean':
      return props.isRequired && props.value !== undefined ? (
        <Switch {...props} />
      ) : (
        <Choice {...props} options={[true, false]} />
      );
    case 'integer':
    case 'number':
      return <NumberInput {...props} />;
    case 'array':
      return <ListInput {...props} schema={form.items ?? {}} />;
    case 'object':
      return form.properties ? <ObjectInput {...props} /> : <PropertiesInput {...props} />;
    default:
      return forms.length > 1 ? (
        <DestinationInput {...props} />
      ) : (
        <TextInput {...props} isSecret={/^(API key|Secret)$/.test(props.label)} />
      );
  }
}
