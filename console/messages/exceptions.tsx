import { useState } from 'preact/hooks';
import type { BrowsedMessage } from '../../shared/api/schemas/inspection.ts';
import { exceptionTestFor } from '../../shared/api/values/names.ts';
import { clientOf, sourceOf } from '../api/client.ts';
import { isAlias } from '../api/destinations.ts';
import { useLoad, useOnScreen, usePages } from '../api/hooks.ts';
import { destinationAt, type PagePath } from '../api/page-paths.ts';
import { SourceLink } from '../ui/page.tsx';
import { href } from '../ui/route.ts';
import { Done, Empty, Loaded, More } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { number, time, words } from '../ui/words.ts';
import { Bulk } from './bulk.tsx';
import { type Group, groupsOf } from './groups.ts';

/** The dead letters that a queue holds or, with `isOwn`, those that it has given rise to. */
function ExceptionGroups({ path, isOwn }: { path: PagePath; isOwn?: boolean }) {
  const pages = usePages<BrowsedMessage>(
    [path, isOwn],
    () => (isOwn ? sourceOf(path).exceptions : sourceOf(path)).browse(),
    1000,
  );
  const [outcome, setOutcome] = useState('');
  function onDone(text: string): void {
    setOutcome(text);
    pages.reload();
  }
  const origin = ({ latest }: Group) =>
    latest.bus ? `${latest.destination} on ${latest.bus}` : <SourceLink path={path} to={latest} />;
  return (
    <>
      <Done>{outcome}</Done>
      <Loaded from={pages}>
        {({ items, cursor }) => {
          const groups = groupsOf(items);
          if (groups.length === 0)
            return (
              <Empty title={isOwn ? 'None of its messages has failed' : 'No failed messages'}>
                Those that {isOwn ? 'do' : 'are moved here'} are grouped by origin and reason.
              </Empty>
            );
          return (
            <Table
              rows={groups}
              columns={{
                Origin: origin,
                Reason: ({ latest }) => (
                  <>
                    {words(latest.code)}
                    <small>{latest.detail}</small>
                  </>
                ),
                Messages: ({ count, selector }) => {
                  const figure = `${cursor ? 'At least ' : ''}${number(count)}`;
                  return isOwn ? (
                    figure
                  ) : (
                    <a href={href([...path, 'messages'], { selector })}>{figure}</a>
                  );
                },
                Latest: ({ latest }) => <time>{time(latest.at)}</time>,
                Actions: ({ selector }) => (
                  <div class="row" key={selector}>
                    <Bulk
                      verb="redrive"
                      path={path}
                      isOwn={isOwn}
                      which={{ selector }}
                      onDone={onDone}
                    />
                    <Bulk
                      verb="purge"
                      path={path}
                      isOwn={isOwn}
                      which={{ selector }}
                      onDone={onDone}
                    />
                  </div>
                ),
              }}
            />
          );
        }}
      </Loaded>
      <More of={pages} />
    </>
  );
}

export const QueueExceptions = ({ path }: { path: PagePath }) => (
  <>
    <section class="stack" aria-label="From this queue">
      <h2>From this queue</h2>
      <ExceptionGroups path={path} isOwn />
    </section>
    <section class="stack" aria-label="Held for other queues">
      <h2>Held for other queues</h2>
      <ExceptionGroups path={path} />
    </section>
  </>
);

/** Reads nothing until it is scrolled to, since every queue may have its own. */
function ExceptionDestination({ path }: { path: PagePath }) {
  const { ref, isOnScreen } = useOnScreen<HTMLElement>();
  const [wasSeen, setSeen] = useState(false);
  if (isOnScreen && !wasSeen) setSeen(true);
  return (
    <section ref={ref} class="stack deferred" aria-label={path.at(-1)}>
      <h2>
        <a href={href(path)}>{path.at(-1)}</a>
      </h2>
      {wasSeen && <ExceptionGroups path={path} />}
    </section>
  );
}

export function BusExceptions({ bus }: { bus: PagePath }) {
  const loading = useLoad(bus, async () => {
    const client = clientOf(bus);
    const all = await client.destinations().all();
    const spaces = all.filter(({ type }) => type === 'topicSpace');
    const subscriptions = await Promise.all(
      spaces.map(({ name }) => client.destination(name).subscriptions().all()),
    );
    const isException = exceptionTestFor([
      ...all.flatMap((one) => (isAlias(one) ? [] : one)),
      ...subscriptions.flat(),
    ]);
    return all.filter(({ name }) => isException(name));
  });
  return (
    <Loaded from={loading}>
      {(all) =>
        all.length === 0 ? (
          <Empty title="No exception destinations">You have a role on none of them.</Empty>
        ) : (
          all.map(({ name }) => <ExceptionDestination key={name} path={destinationAt(bus, name)} />)
        )
      }
    </Loaded>
  );
}
