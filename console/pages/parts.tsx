import { clientOf, itemsOf } from '../api/client.ts';
import { useLoad } from '../api/hooks.ts';
import { destinationAt, type PagePath } from '../api/page-paths.ts';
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

export const isPart = (kind: string, isOnBus: boolean) =>
  Object.hasOwn(PARTS, kind) && isOnBus !== ['buses', 'users'].includes(kind);

function cell(list: PagePath, field: string, row: Values) {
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
function StateButton({ path, state, reload }: { path: PagePath; state: unknown; reload(): void }) {
  const isEngine = path.at(-2) === 'engines';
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
  const name = path.at(-1) as string;
  const act = () =>
    isEngine
      ? clientOf(path).engine(name)[isOff ? 'start' : 'stop']()
      : clientOf(path).link(name).modify({ paused: !isOff });
  return (
    <DialogButton label={verb} title={`${verb} ${name}?`}>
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

export function PartList({ list }: { list: PagePath }) {
  const kind = list.at(-1) as string;
  const [purpose, ...fields] = PARTS[kind] ?? [];
  const hasState = fields.includes('state');
  const loading = useLoad(list, () => itemsOf<Values>(list), {
    everyMs: hasState ? 10_000 : undefined,
  });
  const pathOf = (row: Values) => [...list, String(row.name ?? row.pattern)];
  const columns: Columns<Values> = {
    Name: (row) => <a href={href(pathOf(row))}>{pathOf(row).at(-1)}</a>,
    ...Object.fromEntries(
      fields.map((field) => [words(field), (row: Values) => cell(list, field, row)]),
    ),
    ...(hasState && {
      Actions: (row) => (
        <StateButton path={pathOf(row)} state={row.state} reload={loading.reload} />
      ),
    }),
  };
  return (
    <>
      <Heading title={words(kind)} path={list}>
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

export const PartPage = ({ path }: { path: PagePath }) => (
  <>
    <Heading title={path.at(-1) as string} path={path}>
      <Delete path={path} />
    </Heading>
    <EditSettings path={path} />
  </>
);
