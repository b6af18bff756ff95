import { useState } from 'preact/hooks';
import type { SubscriptionView } from '../../shared/api/schemas/destinations.ts';
import { itemsOf } from '../api/client.ts';
import { type Destination, isAlias } from '../api/destinations.ts';
import { useLoad, useOnScreen } from '../api/hooks.ts';
import type { PagePath } from '../api/page-paths.ts';
import { href } from '../ui/route.ts';
import { Badge, Empty, Loaded } from '../ui/states.tsx';
import { number, words } from '../ui/words.ts';
import { Sparkline } from './charts.tsx';
import { ageText, depthText, useStats } from './stats.ts';

export type Source = Destination | SubscriptionView;

const PAGE_SIZE = 50;
const EVERY_MS = 10_000;

export const typeOf = (source: Source) => ('type' in source ? source.type : 'subscription');

/** An alias and a topic space keep no messages of their own. */
const holdsMessages = (source: Source) => /^(queue|link|subscription)$/.test(typeOf(source));

export const ClosedBadges = ({ of }: { of: Source }) => (
  <>
    {'sendAllowed' in of && of.sendAllowed === false && <Badge of="sendClosed" />}
    {of.receiveAllowed === false && <Badge of="receiveClosed" />}
  </>
);

function kindText(source: Source): string {
  if (!('type' in source)) return source.topic || 'Every topic';
  return isAlias(source) && source.target ? `Alias of ${source.target}` : words(source.type);
}

function Row({ source, list }: { source: Source; list: PagePath }) {
  const path = [...list, source.name];
  const { ref, isOnScreen } = useOnScreen<HTMLTableRowElement>();
  const { value, error } = useStats(path, EVERY_MS, !isOnScreen || !holdsMessages(source));
  const stats = error ? undefined : value;
  return (
    <tr ref={ref}>
      <td>
        <a href={href(path)}>{source.name}</a> <ClosedBadges of={source} />
        {source.description && <small>{source.description}</small>}
      </td>
      <td class="muted">{kindText(source)}</td>
      <td class="figure">{stats && depthText(stats.now)}</td>
      <td class="figure">{stats && number(stats.now.inFlight)}</td>
      <td class="figure">{stats && ageText(stats.now)}</td>
      <td class="muted" title={error?.message}>
        {error ? 'No figures' : stats && <Sparkline samples={stats.samples} />}
      </td>
    </tr>
  );
}

function Searchable({ all, list }: { all: Source[]; list: PagePath }) {
  const [{ search, page }, setView] = useState({ search: '', page: 0 });
  const noun = list.at(-1);
  if (all.length === 0)
    return (
      <Empty title={`No ${noun}`}>There are none here yet, or none that you have a role on.</Empty>
    );
  const terms = search.toLowerCase().split(/\s+/);
  const matches = all.filter((source) => {
    const text = `${source.name} ${source.description} ${kindText(source)}`.toLowerCase();
    return terms.every((term) => text.includes(term));
  });
  const from = page * PAGE_SIZE;
  const rows = matches.slice(from, from + PAGE_SIZE);
  const isPaged = matches.length > PAGE_SIZE;
  return (
    <>
      <div class="toolbar">
        <input
          type="search"
          class="grow"
          aria-label={`Search ${noun}`}
          placeholder={`Search ${noun}`}
          value={search}
          onInput={(event) => setView({ search: event.currentTarget.value, page: 0 })}
        />
        <span class="muted" role="status">
          {isPaged
            ? `${number(from + 1)}–${number(from + rows.length)} of ${number(matches.length)}`
            : `${rows.length} of ${number(all.length)}`}
        </span>
        {isPaged && (
          <>
            <button
              type="button"
              disabled={page === 0}
              onClick={() => setView({ search, page: page - 1 })}
            >
              Previous
            </button>
            <button
              type="button"
              disabled={from + PAGE_SIZE >= matches.length}
              onClick={() => setView({ search, page: page + 1 })}
            >
              Next
            </button>
          </>
        )}
      </div>
      {rows.length === 0 ? (
        <Empty title="Nothing matches">The search looks at names, types and descriptions.</Empty>
      ) : (
        <div class="card scroll">
          <table class="sources">
            <thead>
              <tr>
                <th>Name</th>
                <th>{noun === 'subscriptions' ? 'Topic' : 'Type'}</th>
                <th class="figure">Depth</th>
                <th class="figure">In flight</th>
                <th class="figure">Oldest</th>
                <th>Trend</th>
              </tr>
            </thead>
            <tbody>
              {rows.map((source) => (
                <Row key={source.name} source={source} list={list} />
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}

/** The destinations of a bus, or the subscriptions of a topic space. */
export function SourceList({ list }: { list: PagePath }) {
  const isBrokers = ({ name }: Source) => Number(name.startsWith('_'));
  const loading = useLoad(list, async () =>
    (await itemsOf<Source>(list)).sort((a, b) => isBrokers(a) - isBrokers(b)),
  );
  return <Loaded from={loading}>{(all) => <Searchable all={all} list={list} />}</Loaded>;
}
