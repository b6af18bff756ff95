import { useState } from 'preact/hooks';
import type { TraceRecord } from '../../shared/api/schemas/trace.ts';
import type { Place, Query } from '../api/call.ts';
import { usePages } from '../api/hooks.ts';
import { nameText } from '../api/places.ts';
import { Heading, onSubmitted, SourceLink } from '../ui/page.tsx';
import { go } from '../ui/route.ts';
import { Badge, Empty, Loaded, More } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { time } from '../ui/words.ts';

function Steps({ place, query }: { place: Place; query: Query }) {
  const pages = usePages<TraceRecord>(place, query, 200);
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
                    <SourceLink place={place} to={{ destination, subscription }} />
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

export function Trace({ place, query: { id, correlationId } }: { place: Place; query: Query }) {
  const [round, setRound] = useState(0);
  function follow({ by = 'id', value }: Query): void {
    go(place, { [by]: value });
    setRound(round + 1);
  }
  return (
    <>
      <Heading title="Trace" place={place} />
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
        <Steps key={round} place={place} query={{ id, correlationId }} />
      ) : (
        <Empty title="Where has a message been?">
          Give its id or its correlation id, to see each step and who took it.
        </Empty>
      )}
    </>
  );
}
