import { useState } from 'preact/hooks';
import { get, type Place, type Query } from '../api/call.ts';
import { useLoad } from '../api/hooks.ts';
import { isBrokersOwn } from '../api/places.ts';
import { Browse } from '../messages/browse.tsx';
import { QueueExceptions } from '../messages/exceptions.tsx';
import { Send } from '../messages/send.tsx';
import { Create, Delete, EditSettings } from '../settings/manage.tsx';
import { Topology } from '../topology/picture.tsx';
import { Heading, Links } from '../ui/page.tsx';
import { Badge, Done, Loaded } from '../ui/states.tsx';
import { Gates, type Source, SourceList, typeOf } from './list.tsx';
import { Overview } from './overview.tsx';
import { Points } from './points.tsx';

const TABS = {
  queue: ['overview', 'messages', 'exceptions', 'points', 'topology', 'settings'],
  topicSpace: ['overview', 'subscriptions', 'points', 'topology', 'settings'],
  subscription: ['overview', 'messages', 'topology', 'settings'],
  alias: ['overview', 'messages', 'topology', 'settings'],
  foreign: ['overview', 'topology', 'settings'],
  link: ['overview', 'messages'],
};

interface Props {
  place: Place;
  tab?: string;
  query: Query;
}

/** A destination, or a subscription. */
export function SourcePage({ place, tab = 'overview', query }: Props) {
  const loading = useLoad(place, () => get<Source>(place));
  const [sent, setSent] = useState<string>();
  const { value } = loading;
  const type = value && typeOf(value);

  // A send gives the tabs that show messages a new key, so that they look again.
  function content(source: Source) {
    switch (tab) {
      case 'messages':
        return <Browse key={sent} place={place} query={query} />;
      case 'exceptions':
        return <QueueExceptions place={place} />;
      case 'subscriptions':
        return <SourceList list={[...place, tab]} />;
      case 'points':
        return <Points place={place} />;
      case 'topology':
        return <Topology place={place} />;
      case 'settings':
        return <EditSettings place={place} onSaved={loading.reload} />;
      default:
        return <Overview key={sent} place={place} source={source} />;
    }
  }

  return (
    <>
      <Heading
        title={place.at(-1) as string}
        place={place}
        badges={
          value && (
            <>
              <Badge of={typeOf(value)} />
              <Gates of={value} />
            </>
          )
        }
      >
        {type === 'topicSpace' && <Create list={[...place, 'subscriptions']} />}
        {type && type !== 'subscription' && type !== 'link' && (
          <Send place={place} hasTopic={type !== 'queue'} onSent={setSent} />
        )}
        {value && !isBrokersOwn(value) && <Delete place={place} />}
      </Heading>
      {value?.description && <p class="muted">{value.description}</p>}
      <Loaded from={loading}>
        {(source) => (
          <>
            <nav class="tabs" aria-label="Views">
              <Links place={place} names={TABS[typeOf(source)]} current={tab} />
            </nav>
            {content(source)}
          </>
        )}
      </Loaded>
      <div class="toast" key={`sent ${sent}`}>
        <Done>{sent && `Sent ${sent}.`}</Done>
      </div>
    </>
  );
}
