import { useState } from 'preact/hooks';
import { memberOf, settingsOf } from '../api/client.ts';
import { useLoad } from '../api/hooks.ts';
import type { PagePath } from '../api/page-paths.ts';
import { Confirm, DialogButton } from '../ui/dialog.tsx';
import { go } from '../ui/route.ts';
import { Done, Loaded } from '../ui/states.tsx';
import { words } from '../ui/words.ts';
import { SettingsForm } from './form.tsx';
import { bodyFields, type Values } from './schema.ts';

const nounOf = (kind = '') => ({ buses: 'bus', policies: 'policy' })[kind] ?? kind.slice(0, -1);

/** The settings of one of a kind or, with no kind, of the deployment. */
function settingFields(kind?: string) {
  return bodyFields(`modify${kind ? words(nounOf(kind)) : 'Deployment'}`);
}

export function EditSettings({ path, onSaved }: { path: PagePath; onSaved?: () => void }) {
  const loading = useLoad(path, () =>
    Promise.all([settingFields(path.at(-2)), settingsOf(path).show() as Promise<Values>]),
  );
  // A new round starts the form afresh.
  const [last, setLast] = useState<{ round: number; view?: Values; isSaved?: boolean }>({
    round: 0,
  });
  async function save(body: Values): Promise<void> {
    setLast({ ...last, isSaved: false });
    const view = (await settingsOf(path).modify(body)) as Values;
    setLast({ round: last.round + 1, view, isSaved: true });
    onSaved?.();
  }
  const discard = () => setLast({ round: last.round + 1, view: last.view });
  return (
    <Loaded from={loading}>
      {([fields, view]) => (
        <>
          <SettingsForm
            key={last.round}
            kind={path.at(-2) ?? ''}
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

function Creation({ list, close }: { list: PagePath; close(): void }) {
  const loading = useLoad(list, () => settingFields(list.at(-1)));
  const [made, setMade] = useState<{ path: PagePath; secret: string }>();
  async function save({ name, pattern, ...body }: Values): Promise<void> {
    if (!(name ?? pattern))
      throw new Error(`${list.at(-1) === 'policies' ? 'pattern' : 'name'}: Give one.`);
    const path = [...list, String(name ?? pattern)];
    const { secret }: { secret?: string } = await memberOf(path).create(body);
    if (secret && !body.secret) setMade({ path, secret });
    else go(path);
  }
  if (made) {
    return (
      <div class="stack">
        <p>This secret signs its requests. Copy it now: it is not shown again.</p>
        <pre>{made.secret}</pre>
        <footer>
          <button type="button" class="solid" onClick={() => go(made.path)}>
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

export const Create = ({ list }: { list: PagePath }) => (
  <DialogButton title={`New ${nounOf(list.at(-1))}`} tone="solid" isWide>
    {(close) => <Creation list={list} close={close} />}
  </DialogButton>
);

function Deletion({ path, close }: { path: PagePath; close(): void }) {
  const [messages, setMessages] = useState('');
  const kind = path.at(-2) ?? '';
  async function remove(): Promise<void> {
    await memberOf(path).delete({
      messages: (messages || undefined) as 'move' | 'discard' | undefined,
    });
    go(path.slice(0, -1));
  }
  return (
    <Confirm verb="Delete" act={remove} close={close}>
      <p>
        <strong>{path.at(-1)}</strong> and its settings will be gone for good.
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

export const Delete = ({ path }: { path: PagePath }) => (
  <DialogButton label="Delete" title={`Delete this ${nounOf(path.at(-2))}?`} tone="danger">
    {(close) => <Deletion path={path} close={close} />}
  </DialogButton>
);
