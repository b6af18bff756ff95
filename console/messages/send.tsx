import { useState } from 'preact/hooks';
import { destinationOf } from '../api/client.ts';
import { useLoad } from '../api/hooks.ts';
import type { PagePath } from '../api/page-paths.ts';
import { Field } from '../settings/field.tsx';
import { bodyFields, helpOf, type Schema, type Values } from '../settings/schema.ts';
import { SchemaInput } from '../settings/schema-input.tsx';
import { Confirm, DialogButton } from '../ui/dialog.tsx';
import { Loaded } from '../ui/states.tsx';

interface Props {
  path: PagePath;
  hasTopic: boolean;
  onSent(id?: string): void;
}

const USUAL = ['topic', 'properties', 'correlationId', 'priority', 'trace'];

function SendForm({ path, hasTopic, onSent, close }: Props & { close(): void }) {
  const loading = useLoad(
    path,
    async () => (await bodyFields('send')).messages?.items?.properties ?? {},
  );
  const [message, setMessage] = useState<Values>({ body: '', trace: 'on' });
  async function send(): Promise<void> {
    const { messages } = await destinationOf(path).sendOnce(message);
    onSent(messages[0]?.id);
  }
  const field = ([name, schema]: [string, Schema]) => (
    <Field key={name} name={name} help={helpOf(schema)}>
      {(input) => (
        <SchemaInput
          {...input}
          schema={schema}
          value={message[name]}
          set={(value) => setMessage({ ...message, [name]: value })}
        />
      )}
    </Field>
  );
  return (
    <Confirm verb="Send" tone="" act={send} close={close}>
      <textarea
        class="code"
        aria-label="Body"
        placeholder="The body, as text"
        rows={5}
        autofocus
        onInput={(event) => setMessage({ ...message, body: event.currentTarget.value })}
      />
      <Loaded from={loading}>
        {(fields) => {
          const offered = Object.entries(fields).filter(
            ([name]) => !name.startsWith('body') && (hasTopic || !/^(topic|retain)$/.test(name)),
          );
          return (
            <>
              <div class="card">{offered.filter(([name]) => USUAL.includes(name)).map(field)}</div>
              <details class="card">
                <summary>More headers</summary>
                {offered.filter(([name]) => !USUAL.includes(name)).map(field)}
              </details>
            </>
          );
        }}
      </Loaded>
    </Confirm>
  );
}

export const Send = (props: Props) => (
  <DialogButton title="Send a message" tone="solid" isWide>
    {(close) => <SendForm {...props} close={close} />}
  </DialogButton>
);
