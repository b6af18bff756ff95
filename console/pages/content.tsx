import type { Place, Query } from '../api/call.ts';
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
  place: Place;
  query: Query;
}

function pageOf({ place, query }: Props) {
  const isOnBus = place[0] === 'buses' && place.length > 1;
  const bus = isOnBus ? place.slice(0, 2) : [];
  const [section = isOnBus ? 'destinations' : 'buses', name] = place.slice(bus.length);
  const here = [...bus, section];
  if (isPart(section))
    return name ? <PartPage place={[...here, name]} /> : <PartList list={here} />;
  if (section === 'audit') return <Audit place={here} />;
  if (section === 'settings') {
    return (
      <>
        <Heading title={isOnBus ? 'Bus settings' : 'Deployment settings'} place={here}>
          {isOnBus && <Delete place={bus} />}
        </Heading>
        <EditSettings place={isOnBus ? bus : ['deployment']} />
      </>
    );
  }
  if (isOnBus && section === 'trace') return <Trace place={here} query={query} />;
  if (isOnBus && section === 'exceptions')
    return (
      <>
        <Heading title="Exceptions" place={here} />
        <BusExceptions bus={bus} />
      </>
    );
  if (isOnBus && section === 'destinations')
    return (
      <>
        <Heading title="Destinations" place={here}>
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
export function Content({ place, query }: Props) {
  if (place[2] !== 'destinations' || place.length < 4)
    return (
      <main key={href(place)} tabIndex={-1}>
        {pageOf({ place, query })}
      </main>
    );
  const source = place.slice(0, place[4] === 'subscriptions' && place[5] ? 6 : 4);
  return (
    <main key={href(source)} tabIndex={-1}>
      <SourcePage place={source} tab={place[source.length]} query={query} />
    </main>
  );
}
