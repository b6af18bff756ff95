import type { PagePath, Query } from '../api/page-paths.ts';
import { SourceList } from '../destinations/list.tsx';
import { SourcePage } from '../destinations/page.tsx';
import { BusExceptions } from '../messages/exceptions.tsx';
import { Create, Delete, EditSettings } from '../settings/manage.tsx';
import { Heading } from '../ui/page.tsx';
import { href } from '../ui/route.ts';
import { Empty } from '../ui/states.tsx';
import { Audit } from './audit.tsx';
import { isPart, PartList, PartPage } from './parts.tsx';
import { Trace } from './trace.tsx';

interface Props {
  path: PagePath;
  query: Query;
}

function pageOf({ path, query }: Props) {
  const isOnBus = path[0] === 'buses' && path.length > 1;
  const bus = isOnBus ? path.slice(0, 2) : [];
  const [section = isOnBus ? 'destinations' : 'buses', name] = path.slice(bus.length);
  const here = [...bus, section];
  if (isPart(section, isOnBus))
    return name ? <PartPage path={[...here, name]} /> : <PartList list={here} />;
  if (section === 'audit') return <Audit path={here} />;
  if (section === 'settings') {
    return (
      <>
        <Heading title={isOnBus ? 'Bus settings' : 'Deployment settings'} path={here}>
          {isOnBus && <Delete path={bus} />}
        </Heading>
        <EditSettings path={bus} />
      </>
    );
  }
  if (isOnBus && section === 'trace') return <Trace path={here} query={query} />;
  if (isOnBus && section === 'exceptions')
    return (
      <>
        <Heading title="Exceptions" path={here} />
        <BusExceptions bus={bus} />
      </>
    );
  if (isOnBus && section === 'destinations')
    return (
      <>
        <Heading title="Destinations" path={here}>
          <Create list={here} />
        </Heading>
        <SourceList list={here} />
      </>
    );
  return (
    <Empty title="No such page">
      <a href="#/">Go to the buses</a>
    </Empty>
  );
}

/** The key gives each page its own state, which a destination keeps across its tabs. */
export function Content({ path, query }: Props) {
  if (path[2] !== 'destinations' || path.length < 4)
    return (
      <main key={href(path)} tabIndex={-1}>
        {pageOf({ path, query })}
      </main>
    );
  const source = path.slice(0, path[4] === 'subscriptions' && path[5] ? 6 : 4);
  return (
    <main key={href(source)} tabIndex={-1}>
      <SourcePage path={source} tab={path[source.length]} query={query} />
    </main>
  );
}
