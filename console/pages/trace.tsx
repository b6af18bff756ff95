import { useState } from 'preact/hooks';
import type { BuswayAdmin } from '../../client/admin/busway.ts';
import { clientOf } from '../api/client.ts';
import { nameText } from '../api/destinations.ts';
import { usePages } from '../api/hooks.ts';
import type { PagePath, Query } from '../api/page-paths.ts';
import { Heading, onSubmitted, SourceLink } from '../ui/page.tsx';
import { go } from '../ui/route.ts';
import { Badge, Empty, Loaded, More } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { time } from '../ui/words.ts';

type TraceQuery = Parameters<BuswayAdmin['trace']>[0];

function Steps({ path, query }: { path: PagePath; query: TraceQuery }) {
  const pages = usePages([path, query], () => clientOf(path).trace(query), 200);
  return (
    <>
      <Loaded from={pages}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="No trace">
              A message leaves one only if it, or its destination, has trace on.
            </Empty>
          ) : (
            <Table
              rows={items}
              columns={{
                When: ({ at }) => <time title={at}>{time(at)}</time>,
                Event: ({ event }) => <Badge of={event} />,
                Where: ({ destination, subscription, topic, to }) => (
                  <>
                    <SourceLink path={path} to={{ destination, subscription }} />
                    {to && ` → ${nameText(to)}`}
                    <small>{topic}</small>
                  </>
                ),
                By: ({ user }) => user ?? <span class="muted">The broker</span>,
                Detail: ({ detail, body, bodyBase64 }) => (
                  <>
                    {detail}
                    {(body ?? bodyBase64) && <pre>{body ?? bodyBase64}</pre>}
                  </>
                ),
                Message: ({ id }) => <code>{id}</code>,
              }}
            />
          )
        }
      </Loaded>
      <More of={pages} />
    </>
  );
}

export function Trace({ path, query: { id, correlationId } }: { path: PagePath; query: Query }) {
  const [round, setRound] = useState(0);
  function follow({ by = 'id', value }: Query): void {
    go(path, { [by]: value });
    setRound(round + 1);
  }
  return (
    <>
      <Heading title="Trace" path={path} />
      <form class="toolbar" onSubmit={onSubmitted(follow)}>
        <select name="by" aria-label="Find by">
          <option value="correlationId">Correlation id</option>
          <option value="id" selected={Boolean(id)}>
            Message id
          </option>
        </select>
        <input
          name="value"
          class="grow code"
          required
          aria-label="Id"
          defaultValue={String(id ?? correlationId ?? '')}
        />
        <button type="submit">Follow</button>
      </form>
      {id || correlationId ? (
        <Steps key={round} path={path} query={{ id, correlationId } as TraceQuery} />
      ) : (
        <Empty title="Where has a message been?">
          Give its id or its correlation id, to see each step and who took it.
        </Empty>
      )}
    </>
  );
}
