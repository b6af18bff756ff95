import { useState } from 'preact/hooks';
import { sourceOf } from '../api/client.ts';
import { isBrokersOwn } from '../api/destinations.ts';
import { useLoad } from '../api/hooks.ts';
import type { PagePath, Query } from '../api/page-paths.ts';
import { Browse } from '../messages/browse.tsx';
import { QueueExceptions } from '../messages/exceptions.tsx';
import { Send } from '../messages/send.tsx';
import { Create, Delete, EditSettings } from '../settings/manage.tsx';
import { Topology } from '../topology/picture.tsx';
import { Heading, Links } from '../ui/page.tsx';
import { Badge, Done, Loaded } from '../ui/states.tsx';
import { ClosedBadges, type Source, SourceList, typeOf } from './list.tsx';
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
  path: PagePath;
  tab?: string;
  query: Query;
}

/** A destination, or a subscription. */
export function SourcePage({ path, tab = 'overview', query }: Props) {
  const loading = useLoad<Source>(path, () => sourceOf(path).show());
  const [sent, setSent] = useState<string>();
  const { value } = loading;
  const type = value && typeOf(value);

  // A send gives the tabs that show messages a new key, so that they look again.
  function content(source: Source) {
    switch (tab) {
      case 'messages':
        return <Browse key={sent} path={path} query={query} />;
      case 'exceptions':
        return <QueueExceptions path={path} />;
      case 'subscriptions':
        return <SourceList list={[...path, tab]} />;
      case 'points':
        return <Points path={path} />;
      case 'topology':
        return <Topology path={path} />;
      case 'settings':
        return <EditSettings path={path} onSaved={loading.reload} />;
      default:
        return <Overview key={sent} path={path} source={source} />;
    }
  }

  return (
    <>
      <Heading
        title={path.at(-1) as string}
        path={path}
        badges={
          value && (
            <>
              <Badge of={typeOf(value)} />
              <ClosedBadges of={value} />
            </>
          )
        }
      >
        {type === 'topicSpace' && <Create list={[...path, 'subscriptions']} />}
        {type && type !== 'subscription' && type !== 'link' && (
          <Send path={path} hasTopic={type !== 'queue'} onSent={setSent} />
        )}
        {value && !isBrokersOwn(value) && <Delete path={path} />}
      </Heading>
      {value?.description && <p class="muted">{value.description}</p>}
      <Loaded from={loading}>
        {(source) => (
          <>
            <nav class="tabs" aria-label="Views">
              <Links path={path} names={TABS[typeOf(source)]} current={tab} />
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
