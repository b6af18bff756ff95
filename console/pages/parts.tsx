import { call, getAll, type Place } from '../api/call.ts';
import { useLoad } from '../api/hooks.ts';
import { destinationAt } from '../api/places.ts';
import { Create, Delete, EditSettings } from '../settings/manage.tsx';
import type { Values } from '../settings/schema.ts';
import { Confirm, DialogButton } from '../ui/dialog.tsx';
import { Heading } from '../ui/page.tsx';
import { href } from '../ui/route.ts';
import { Badge, Empty, Loaded } from '../ui/states.tsx';
import { type Columns, Table } from '../ui/table.tsx';
import { shown, words } from '../ui/words.ts';

/** What is listed and edited alike, with what each is for and the fields that its list shows. */
const PARTS: Record<string, [purpose: string, ...fields: string[]]> = {
  buses: [
    'A bus is a set of destinations, with its own engines and roles.',
    'engines',
    'audit',
    'description',
  ],
  users: ['A user is a person or an application that calls the broker.', 'groups', 'description'],
  engines: [
    'An engine holds the points of destinations.',
    'state',
    'exceptionDestination',
    'description',
  ],
  links: ['A link carries messages to another bus.', 'state', 'remoteBus', 'address', 'queue'],
  mediations: [
    'A mediation changes, filters or reroutes messages as they arrive.',
    'handlers',
    'selector',
    'description',
  ],
  bridges: [
    'A bridge copies messages from one destination to another.',
    'source',
    'target',
    'topic',
    'selector',
  ],
  transports: [
    'A transport is an endpoint, function, queue or event bus outside the broker.',
    'type',
    'address',
  ],
  channels: [
    'A channel broadcasts publications to whoever listens.',
    'retentionMs',
    'maxBytesPerSecond',
  ],
  policies: [
    'A policy gives settings to every destination whose name matches.',
    'autoCreate',
    'description',
  ],
};

export const isPart = (kind = '') => Object.hasOwn(PARTS, kind);

function cell(list: Place, field: string, row: Values) {
  const value = row[field];
  if (field === 'state')
    return (
      <>
        <Badge of={String(value)} />
        <small>{shown(row.reason)}</small>
      </>
    );
  if (/^(queue|source|target|exceptionDestination)$/.test(field))
    return <a href={href(destinationAt(list, String(value)))}>{String(value)}</a>;
  if (typeof value === 'boolean') return value ? 'On' : 'Off';
  return Array.isArray(value) ? value.map((item) => item.type ?? item).join(', ') : shown(value);
}

/** Starts or stops an engine, or pauses or resumes a link. */
function Turn({ place, state, reload }: { place: Place; state: unknown; reload(): void }) {
  const isEngine = place.at(-2) === 'engines';
  const isOff = state === 'stopped' || state === 'paused';
  const [verb, effect] = isEngine
    ? isOff
      ? ['Start', 'Its points go back into service.']
      : [
          'Stop',
          'Its points go out of service, and their messages that are not persistent are discarded.',
        ]
    : isOff
      ? ['Resume', 'The messages that wait on it are transmitted.']
      : ['Pause', 'Messages wait here until it is resumed.'];
  const act = () =>
    isEngine
      ? call('POST', [...place, verb.toLowerCase()])
      : call('PATCH', place, { body: { paused: !isOff } });
  return (
    <DialogButton label={verb} title={`${verb} ${place.at(-1)}?`}>
      {(close) => (
        <Confirm
          verb={verb}
          tone={isOff ? '' : 'danger'}
          act={() => act().then(reload)}
          close={close}
        >
          <p>{effect}</p>
        </Confirm>
      )}
    </DialogButton>
  );
}

export function PartList({ list }: { list: Place }) {
  const kind = list.at(-1) as string;
  const [purpose, ...fields] = PARTS[kind] ?? [];
  const hasState = fields.includes('state');
  const loading = useLoad(list, () => getAll<Values>(list), {
    everyMs: hasState ? 10_000 : undefined,
  });
  const placeOf = (row: Values) => [...list, String(row.name ?? row.pattern)];
  const columns: Columns<Values> = {
    Name: (row) => <a href={href(placeOf(row))}>{placeOf(row).at(-1)}</a>,
    ...Object.fromEntries(
      fields.map((field) => [words(field), (row: Values) => cell(list, field, row)]),
    ),
    ...(hasState && {
      Actions: (row) => <Turn place={placeOf(row)} state={row.state} reload={loading.reload} />,
    }),
  };
  return (
    <>
      <Heading title={words(kind)} place={list}>
        <Create list={list} />
      </Heading>
      <Loaded from={loading}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title={`No ${kind}`}>{purpose}</Empty>
          ) : (
            <Table rows={rows} columns={columns} />
          )
        }
      </Loaded>
    </>
  );
}

export const PartPage = ({ place }: { place: Place }) => (
  <>
    <Heading title={place.at(-1) as string} place={place}>
      <Delete place={place} />
    </Heading>
    <EditSettings place={place} />
  </>
);
