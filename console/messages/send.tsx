import { useState } from 'preact/hooks';
import type { SendAnswer } from '../../shared/api/schemas/messages.ts';
import { call, type Place } from '../api/call.ts';
import { useLoad } from '../api/hooks.ts';
import { Field } from '../settings/field.tsx';
import { bodyFields, helpOf, type Schema, type Values } from '../settings/schema.ts';
import { SchemaInput } from '../settings/schema-input.tsx';
import { Confirm, DialogButton } from '../ui/dialog.tsx';
import { Loaded } from '../ui/states.tsx';

interface Props {
  place: Place;
  hasTopic: boolean;
  onSent(id?: string): void;
}

const USUAL = ['topic', 'properties', 'correlationId', 'priority', 'trace'];

function SendForm({ place, hasTopic, onSent, close }: Props & { close(): void }) {
  const route = [...place, 'messages'];
  const loading = useLoad(
    route,
    async () => (await bodyFields('post', route)).messages?.items?.properties ?? {},
  );
  const [message, setMessage] = useState<Values>({ body: '', trace: 'on' });
  async function send(): Promise<void> {
    const { messages } = await call<SendAnswer>('POST', route, { body: { messages: [message] } });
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
