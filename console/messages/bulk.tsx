import { useEffect, useMemo, useState } from 'preact/hooks';
import type { BulkOptions } from '../../client/admin/bulk.ts';
import type { BulkRequest } from '../../shared/api/schemas/inspection.ts';
import { sourceOf } from '../api/client.ts';
import { useLoad } from '../api/hooks.ts';
import type { PagePath } from '../api/page-paths.ts';
import { Confirm, DialogButton } from '../ui/dialog.tsx';
import { Loaded } from '../ui/states.tsx';
import { counted, number, words } from '../ui/words.ts';

interface Props {
  verb: 'purge' | 'redrive';
  label?: string;
  path: PagePath;
  /** Acts on its dead letters, wherever they are, and not on what it holds. */
  isOwn?: boolean;
  which: BulkRequest;
  onDone(outcome: string): void;
}

async function carryOut({ verb, path, isOwn, which }: Props, options: BulkOptions) {
  const source = sourceOf(path);
  const { count, skipped } = await (isOwn ? source.exceptions : source)[verb]({
    ...which,
    ...options,
  });
  return {
    count,
    left: skipped.map((some) => `${number(some.count)} left in place: ${some.reason}`),
  };
}

function Confirmation(props: Props & { close(): void }) {
  const { verb, path, isOwn, which, onDone, close } = props;
  // Closing the dialog stops the work, after the request that is under way.
  const closed = useMemo(() => new AbortController(), []);
  useEffect(() => () => closed.abort(), []);
  const dryRun = useLoad([path, isOwn, verb], () =>
    carryOut(props, { dryRun: true, signal: closed.signal }),
  );
  const [progress, setProgress] = useState<number>();
  async function act(): Promise<void> {
    const { count, left } = await carryOut(props, {
      signal: closed.signal,
      onProgress: (total) => setProgress(total.count),
    });
    onDone(
      [`${verb === 'purge' ? 'Purged' : 'Redrove'} ${counted(count, 'message')}.`, ...left].join(
        ' ',
      ),
    );
  }
  const count = dryRun.value?.count;
  return (
    <Confirm
      verb={count ? `${words(verb)} ${counted(count, 'message')}` : words(verb)}
      tone={verb === 'purge' ? 'danger' : ''}
      isDisabled={!count}
      act={act}
      close={close}
    >
      <Loaded from={dryRun}>
        {({ count, left }) => (
          <>
            <p>
              <strong>{counted(count, 'message')}</strong> {isOwn ? 'from' : 'on'} {path.at(-1)}{' '}
              will be {verb === 'purge' ? 'discarded for good.' : 'returned to where they failed.'}
              {!which.ids && ' So will any like them that arrive meanwhile.'}
            </p>
            {which.selector && <pre>{which.selector}</pre>}
            {left.map((text) => (
              <p key={text} class="notice warn">
                {text}
              </p>
            ))}
          </>
        )}
      </Loaded>
      {progress !== undefined && <p role="status">{number(progress)} so far.</p>}
    </Confirm>
  );
}

/** Purges or redrives, once the operator has seen how many messages that means. */
export const Bulk = (props: Props) => (
  <DialogButton
    label={props.label ?? words(props.verb)}
    title={`${words(props.verb)} messages?`}
    tone={props.verb === 'purge' ? 'danger' : ''}
  >
    {(close) => <Confirmation {...props} close={close} />}
  </DialogButton>
);
