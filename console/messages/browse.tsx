import { useState } from 'preact/hooks';
import type { BrowsedMessage } from '../../shared/api/schemas/inspection.ts';
import { sourceOf } from '../api/client.ts';
import { usePages } from '../api/hooks.ts';
import type { PagePath, Query } from '../api/page-paths.ts';
import { Dialog } from '../ui/dialog.tsx';
import { onSubmitted } from '../ui/page.tsx';
import { go, href } from '../ui/route.ts';
import { Badge, Done, Empty, Loaded, More } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { time } from '../ui/words.ts';
import { Bulk } from './bulk.tsx';
import { Inspect } from './inspect.tsx';
import { Mismatch } from './mismatch.tsx';

export function Browse({ path, query }: { path: PagePath; query: Query }) {
  const { selector, correlationId, queuePoint, mediationPoint } = query;
  const point = { queuePoint, mediationPoint };
  const which = { selector: selector?.trim() || undefined, correlationId, ...point };
  const list = [...path, 'messages'];
  // Whatever the queue's property control hides from consumers, an operator sees.
  const pages = usePages(
    [path, which],
    () => sourceOf(path).browse({ ...which, propertyMode: 'inHandle' }),
    50,
  );
  const [inspected, setInspected] = useState<BrowsedMessage>();
  const [outcome, setOutcome] = useState('');
  const isFiltered = Boolean(which.selector || correlationId);

  function onDone(text: string): void {
    setOutcome(text);
    setInspected(undefined);
    pages.reload();
  }
  function search(values: Query): void {
    setOutcome('');
    if (href(list, { ...values, ...point }) === href(list, which)) pages.reload();
    else go(list, { ...values, ...point });
  }

  return (
    <>
      <div class="toolbar">
        <form class="toolbar grow" key={href(list, which)} onSubmit={onSubmitted(search)}>
          <input
            name="selector"
            class="grow code"
            aria-label="Selector"
            spellcheck={false}
            placeholder="Selector, such as region = 'EU' AND JMSPriority > 4"
            defaultValue={selector}
          />
          <input
            name="correlationId"
            aria-label="Correlation id"
            placeholder="Correlation id"
            defaultValue={correlationId}
          />
          <button type="submit">Browse</button>
        </form>
        {pages.value?.items.some(({ exception }) => exception) && (
          <Bulk
            verb="redrive"
            label={isFiltered ? 'Redrive matches' : 'Redrive all'}
            {...{ path, which, onDone }}
          />
        )}
        <Bulk
          verb="purge"
          label={isFiltered ? 'Purge matches' : 'Purge all'}
          {...{ path, which, onDone }}
        />
      </div>
      {(queuePoint || mediationPoint) && (
        <p class="muted">
          Only the {queuePoint ? 'queue' : 'mediation'} point {queuePoint ?? mediationPoint}.
        </p>
      )}
      <Done>{outcome}</Done>
      <Loaded from={pages}>
        {({ items, cursor }) =>
          items.length === 0 ? (
            <Empty
              title={isFiltered ? `No message matches${cursor ? ' so far' : ''}` : 'No messages'}
            >
              {isFiltered
                ? 'Names and text in a selector are case-sensitive.'
                : 'Nothing is waiting, delayed or in flight here.'}
            </Empty>
          ) : (
            <Table
              rows={items}
              columns={{
                Id: (message) => (
                  <button type="button" class="link code" onClick={() => setInspected(message)}>
                    {message.id}
                  </button>
                ),
                Body: ({ body, exception }) => (
                  <div class="excerpt">
                    {body === undefined ? (
                      <em class="muted">Bytes</em>
                    ) : (
                      <code>{body.slice(0, 200)}</code>
                    )}
                    <small>{exception?.detail}</small>
                  </div>
                ),
                State: ({ state }) => <Badge of={state} />,
                Priority: ({ priority }) => priority,
                Delivery: ({ deliveryCount }) => deliveryCount,
                Sent: ({ sentAt }) => <time>{time(sentAt)}</time>,
              }}
            />
          )
        }
      </Loaded>
      <More of={pages} />
      {selector && pages.value && <Mismatch key={selector} path={path} selector={selector} />}
      {inspected && (
        <Dialog title="Message" isWide close={() => setInspected(undefined)}>
          <Inspect message={inspected} {...{ path, point, onDone }} />
        </Dialog>
      )}
    </>
  );
}
