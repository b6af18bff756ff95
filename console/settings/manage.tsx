import { useState } from 'preact/hooks';
import { call, get, type Place } from '../api/call.ts';
import { useLoad } from '../api/hooks.ts';
import { Confirm, DialogButton } from '../ui/dialog.tsx';
import { go } from '../ui/route.ts';
import { Done, Loaded } from '../ui/states.tsx';
import { SettingsForm } from './form.tsx';
import { bodyFields, type Values } from './schema.ts';

const nounOf = (kind = '') => ({ buses: 'bus', policies: 'policy' })[kind] ?? kind.slice(0, -1);

export function EditSettings({ place, onSaved }: { place: Place; onSaved?: () => void }) {
  const loading = useLoad(place, () =>
    Promise.all([bodyFields('patch', place), get<Values>(place)]),
  );
  // A new round starts the form afresh.
  const [last, setLast] = useState<{ round: number; view?: Values; isSaved?: boolean }>({
    round: 0,
  });
  async function save(body: Values): Promise<void> {
    setLast({ ...last, isSaved: false });
    setLast({ round: last.round + 1, view: await call('PATCH', place, { body }), isSaved: true });
    onSaved?.();
  }
  const discard = () => setLast({ round: last.round + 1, view: last.view });
  return (
    <Loaded from={loading}>
      {([fields, view]) => (
        <>
          <SettingsForm
            key={last.round}
            kind={place.at(-2) ?? ''}
            view={last.view ?? view}
            {...{ fields, save, discard }}
          />
          <div class="toast" key={`saved ${last.round}`}>
            <Done>{last.isSaved && 'Saved.'}</Done>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Creation({ list, close }: { list: Place; close(): void }) {
  const loading = useLoad(list, () => bodyFields('patch', [...list, 'new']));
  const [made, setMade] = useState<{ place: Place; secret: string }>();
  async function save({ name, pattern, ...body }: Values): Promise<void> {
    if (!(name ?? pattern))
      throw new Error(`${list.at(-1) === 'policies' ? 'pattern' : 'name'}: Give one.`);
    const place = [...list, String(name ?? pattern)];
    // Without this header, a name that is taken would have its settings replaced.
    const { secret } = await call<{ secret?: string }>('PUT', place, {
      body,
      headers: { 'if-none-match': '*' },
    });
    if (secret && !body.secret) setMade({ place, secret });
    else go(place);
  }
  if (made) {
    return (
      <div class="stack">
        <p>This secret signs its requests. Copy it now: it is not shown again.</p>
        <pre>{made.secret}</pre>
        <footer>
          <button type="button" class="solid" onClick={() => go(made.place)}>
            Continue
          </button>
        </footer>
      </div>
    );
  }
  return (
    <Loaded from={loading}>
      {(fields) => (
        <SettingsForm kind={list.at(-1) ?? ''} fields={fields} save={save} discard={close} />
      )}
    </Loaded>
  );
}

export const Create = ({ list }: { list: Place }) => (
  <DialogButton title={`New ${nounOf(list.at(-1))}`} tone="solid" isWide>
    {(close) => <Creation list={list} close={close} />}
  </DialogButton>
);

function Deletion({ place, close }: { place: Place; close(): void }) {
  const [messages, setMessages] = useState('');
  const kind = place.at(-2) ?? '';
  async function remove(): Promise<void> {
    await call('DELETE', place, { query: { messages } });
    go(place.slice(0, -1));
  }
  return (
    <Confirm verb="Delete" act={remove} close={close}>
      <p>
        <strong>{place.at(-1)}</strong> and its settings will be gone for good.
      </p>
      {/^(buses|destinations|subscriptions|engines|links)$/.test(kind) && (
        <label class="option">
          If it holds messages
          <select value={messages} onChange={(event) => setMessages(event.currentTarget.value)}>
            <option value="">do not delete it</option>
            {kind !== 'buses' && (
              <option value="move">move them to an exception destination</option>
            )}
            <option value="discard">discard them</option>
          </select>
        </label>
      )}
    </Confirm>
  );
}

export const Delete = ({ place }: { place: Place }) => (
  <DialogButton label="Delete" title={`Delete this ${nounOf(place.at(-2))}?`} tone="danger">
    {(close) => <Deletion place={place} close={close} />}
  </DialogButton>
);
