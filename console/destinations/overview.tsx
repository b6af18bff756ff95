import type { Diagnosis } from '../../shared/api/schemas/diagnosis.ts';
import { fromOrigin } from '../../shared/api/values/selector-text.ts';
import { sourceOf } from '../api/client.ts';
import { nameText } from '../api/destinations.ts';
import { useLoad } from '../api/hooks.ts';
import { destinationAt, type PagePath } from '../api/page-paths.ts';
import { Findings } from '../ui/findings.tsx';
import { href } from '../ui/route.ts';
import { Loaded } from '../ui/states.tsx';
import { Facts, Table } from '../ui/table.tsx';
import { bytes, duration, number, time, words } from '../ui/words.ts';
import { Chart } from './charts.tsx';
import { type Source, typeOf } from './list.tsx';
import { ageText, depthText, useStats } from './stats.ts';

function StatsPanel({ path }: { path: PagePath }) {
  return (
    <Loaded from={useStats(path, 3000)}>
      {({ now, samples }) => (
        <>
          <div class="tiles">
            <Facts
              of={[
                ['Depth', depthText(now)],
                ['Oldest', ageText(now)],
                ['In flight', number(now.inFlight)],
                ['Delayed', number(now.delayed)],
                ['Size', bytes(now.bytes)],
                ...Object.entries(now.discarded).map(([reason, count]): [string, string] => [
                  `Discarded: ${words(reason).toLowerCase()}`,
                  number(count),
                ]),
              ]}
            />
          </div>
          {now.estimated && (
            <p class="muted">
              {now.counting
                ? 'Still counting, so these are too low.'
                : `Counted at ${time(now.countedAt)}.`}
            </p>
          )}
          <div class="pair">
            <Chart
              title="Messages"
              samples={samples}
              format={number}
              series={{ Depth: (one) => one.depth, 'In flight': (one) => one.inFlight }}
            />
            <Chart
              title="Age of the oldest"
              samples={samples}
              format={(seconds) => duration(seconds * 1000)}
              series={{ Age: (one) => one.oldestAgeMs / 1000 }}
            />
          </div>
        </>
      )}
    </Loaded>
  );
}

function Consumers({ of }: { of: Diagnosis['consumers'] }) {
  if (of.length === 0)
    return (
      <p class="muted">
        No exclusive consumer is attached. Other consumers have no name, and show as messages in
        flight.
      </p>
    );
  return (
    <Table
      rows={of}
      columns={{
        Consumer: ({ name }) => name,
        Role: ({ role }) => words(role),
        'In flight': ({ inFlight }) => number(inFlight),
        'Attached until': ({ until }) => until && time(until),
      }}
    />
  );
}

function Failures({ path, source }: { path: PagePath; source: Source }) {
  const target = 'exceptionDestination' in source && source.exceptionDestination;
  if (!target || target === source.name) return null;
  if (typeof target !== 'string')
    return <p class="muted">Messages that fail go to {nameText(target)}.</p>;
  const selector = fromOrigin({ destination: path[3] as string, subscription: path[5] });
  return (
    <p class="muted">
      Messages that fail go to {target}.{' '}
      <a href={href([...destinationAt(path, target), 'messages'], { selector })}>
        Find failed messages
      </a>
    </p>
  );
}

export function Overview({ path, source }: { path: PagePath; source: Source }) {
  const diagnosis = useLoad(path, () => sourceOf(path).diagnose(), {
    everyMs: 10_000,
  });
  const isLocal = !('targetBus' in source && source.targetBus);
  const hasStats = isLocal && typeOf(source) !== 'topicSpace';
  return (
    <>
      <Loaded from={diagnosis}>
        {({ findings }) =>
          findings.length > 0 ? (
            <Findings of={findings} />
          ) : (
            <div class="notice good">Nothing is holding messages up.</div>
          )
        }
      </Loaded>
      {hasStats && <StatsPanel path={path} />}
      <Failures path={path} source={source} />
      {hasStats && diagnosis.value && (
        <>
          <h2>Consumers</h2>
          <Consumers of={diagnosis.value.consumers} />
        </>
      )}
    </>
  );
}
