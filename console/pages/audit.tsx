import { useState } from 'preact/hooks';
import type { AuditRecord } from '../../shared/api/schemas/audit.ts';
import { DAY_MS, HOUR_MS } from '../../shared/limits.ts';
import { busway, clientOf, settingsOf } from '../api/client.ts';
import { useAction, useLoad, usePages } from '../api/hooks.ts';
import { destinationAt, type PagePath, type Query } from '../api/page-paths.ts';
import type { Values } from '../settings/schema.ts';
import { Heading, onSubmitted } from '../ui/page.tsx';
import { Badge, Empty, Failure, Loaded, More } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { counted, shown, time, words } from '../ui/words.ts';

const PERIODS = {
  'The last hour': HOUR_MS,
  'The last day': DAY_MS,
  'The last 30 days': 30 * DAY_MS,
  'All that is kept': 0,
};

const since = (ms: number) => (ms ? new Date(Date.now() - ms).toISOString() : undefined);

/** The deployment's switch or, on a bus, its own and those of its topic spaces. */
async function switchesOf(bus: PagePath) {
  const isBus = bus.length > 0;
  const { audit } = await (isBus ? clientOf(bus).bus() : busway.deployment()).show();
  const destinations = isBus ? await clientOf(bus).destinations().all() : [];
  return [
    {
      label: isBus ? 'Audit this bus' : 'Audit this deployment',
      path: bus,
      setting: 'audit',
      isOn: audit,
    },
    ...destinations.flatMap((one) =>
      one.type === 'topicSpace'
        ? {
            label: `Audit topic checks on ${one.name}`,
            path: destinationAt(bus, one.name),
            setting: 'auditAllowed',
            isOn: one.auditAllowed,
          }
        : [],
    ),
  ];
}

function Switches({ bus, onChanged }: { bus: PagePath; onChanged(): void }) {
  const loading = useLoad(bus, () => switchesOf(bus));
  const { run, error } = useAction();
  async function change(path: PagePath, body: Values): Promise<void> {
    await settingsOf(path).modify(body);
    loading.reload();
    onChanged();
  }
  return (
    <Loaded from={loading}>
      {(switches) => (
        <>
          <div class="card switches">
            {switches.map(({ label, path, setting, isOn }) => (
              <label key={label} class="option">
                <input
                  type="checkbox"
                  checked={Boolean(isOn)}
                  onChange={() => run(() => change(path, { [setting]: !isOn }))}
                />
                {label}
              </label>
            ))}
          </div>
          <Failure error={error} />
        </>
      )}
    </Loaded>
  );
}

function Change({ before, after, criteria, count, detail, code, repeats }: AuditRecord) {
  const lines = Object.keys({ ...before, ...after }).map((name) => {
    const sides = [before, after].flatMap((side) =>
      side ? (JSON.stringify(side[name]) ?? 'none') : [],
    );
    return (
      <small key={name}>
        {name}: {sides.join(' → ')}
      </small>
    );
  });
  return (
    <>
      {[
        count !== undefined && counted(count, 'message'),
        detail ?? code,
        repeats && `${repeats} more like it`,
      ]
        .filter(Boolean)
        .join('. ')}
      {criteria && <small>{shown(criteria)}</small>}
      {lines.length > 3 ? (
        <details>
          <summary>{counted(lines.length, 'setting')}</summary>
          {lines}
        </details>
      ) : (
        lines
      )}
    </>
  );
}

export function Audit({ path }: { path: PagePath }) {
  const [query, setQuery] = useState<Query>(() => ({ since: since(DAY_MS) }));
  const bus = path.slice(0, -1);
  const pages = usePages(
    [path, query],
    () => clientOf(bus).audit({ ...query, all: bus.length === 0 }),
    200,
  );
  function search({ period, ...filters }: Query): void {
    setQuery({ ...filters, since: since(Number(period)) });
    pages.reload();
  }
  return (
    <>
      <Heading title="Audit" path={path} />
      <Switches bus={bus} onChanged={pages.reload} />
      <form class="toolbar" onSubmit={onSubmitted(search)}>
        <select name="period" aria-label="Period">
          {Object.entries(PERIODS).map(([label, ms]) => (
            <option key={label} value={ms} selected={ms === DAY_MS}>
              {label}
            </option>
          ))}
        </select>
        {['user', 'action', 'destination'].map((name) => (
          <input
            key={name}
            name={name}
            class="grow"
            aria-label={words(name)}
            placeholder={words(name)}
          />
        ))}
        <select name="outcome" aria-label="Outcome">
          <option value="">Any outcome</option>
          {['done', 'failed', 'refused', 'unknown'].map((one) => (
            <option key={one} value={one}>
              {words(one)}
            </option>
          ))}
        </select>
        <button type="submit">Search</button>
      </form>
      <Loaded from={pages}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="No records">Nothing of this kind was recorded in that time.</Empty>
          ) : (
            <Table
              rows={items}
              columns={{
                When: ({ at }) => <time title={at}>{time(at)}</time>,
                Who: ({ user, sourceIp }) => (
                  <>
                    {user ?? 'Unknown'}
                    <small>{sourceIp}</small>
                  </>
                ),
                Action: ({ action }) => <code>{action}</code>,
                On: ({ bus, resource = {} }) => Object.values(resource).join(' › ') || bus,
                Outcome: ({ outcome }) => <Badge of={outcome} />,
                Change: (record) => <Change {...record} />,
              }}
            />
          )
        }
      </Loaded>
      <More of={pages} />
    </>
  );
}
