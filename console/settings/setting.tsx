import { SYSTEM_EXCEPTIONS } from '../../shared/api/values/names.ts';
import type { DestinationName } from '../api/destinations.ts';
import { shown } from '../ui/words.ts';
import type { Draft } from './draft.ts';
import { ExceptionInput, RetryInput } from './exception-input.tsx';
import { Field } from './field.tsx';
import type { InputProps } from './inputs.tsx';
import { helpOf, type Schema, type Values } from './schema.ts';
import { SchemaInput } from './schema-input.tsx';

interface Props {
  name: string;
  schema: Schema;
  draft: Draft;
  fault?: string;
  isReadOnly?: boolean;
  /** It has no exception destination, so a wait of its own applies. */
  isBlocking?: boolean;
}

const RETRY = 'blockedRetryTimeoutMs';

/** Where the value comes from, if it is not simply the default. */
function Origin({ name, draft }: Pick<Props, 'name' | 'draft'>) {
  const source = draft.sourceOf(name);
  const inherited = (draft.view.effective as Values | undefined)?.[name];
  const overrides = draft.view.overrides as { setting: string; effect: string }[] | undefined;
  const override = overrides?.find(({ setting }) => setting === name);
  if (draft.changes[name] === null) return <em>Goes back to its default.</em>;
  if (override) return <em>Under strict order: {override.effect}</em>;
  if (inherited !== undefined && draft.get(name) === undefined)
    return <em>Inherited: {shown(inherited) || 'none'}.</em>;
  if (!source) return null;
  if (!draft.isOwn(name)) return <em>From {source.replace(':', ' ')}.</em>;
  if (name === RETRY || name === 'exceptionDestination') return null;
  return (
    <button type="button" class="link" onClick={() => draft.set(name, undefined)}>
      Use the default
    </button>
  );
}

export function Setting({ name, schema, draft, fault, isReadOnly, isBlocking }: Props) {
  const { view } = draft;
  const value = draft.get(name);

  function input(props: InputProps) {
    if (isReadOnly) {
      const text = Array.isArray(value) ? value.join(', ') : shown(value ?? 'Default');
      return <input id={props.id} readOnly value={text} />;
    }
    if (name === RETRY && isBlocking) {
      const isOwn = name in draft.changes ? value !== undefined : draft.isOwn(name);
      return <RetryInput {...props} isOwn={isOwn} fallback={view[name] ?? 5000} />;
    }
    if (name === 'exceptionDestination') {
      const [engine = 'main'] = (view.engines as string[] | undefined) ?? [];
      // Cleared, its own value might uncover a policy's.
      const mayInherit = draft.sourceOf(name) !== undefined;
      const set = (next: unknown) => {
        props.set(next);
        if (next !== '' && draft.get(name) === '') draft.set(RETRY, undefined);
      };
      return (
        <ExceptionInput
          {...props}
          value={value as DestinationName}
          set={set}
          system={mayInherit ? SYSTEM_EXCEPTIONS + engine : undefined}
        />
      );
    }
    const isRequired =
      name === 'type' || (view[name] !== undefined && !('effective' in view || 'pattern' in view));
    return <SchemaInput {...props} schema={schema} isRequired={isRequired} />;
  }

  return (
    <Field
      name={name}
      help={helpOf(schema)}
      fault={fault}
      isChanged={name in draft.changes && name in view}
      note={!isReadOnly && <Origin name={name} draft={draft} />}
    >
      {(field) => input({ ...field, value, set: (next) => draft.set(name, next) })}
    </Field>
  );
}
