import type { PointView } from '../../shared/api/schemas/points.ts';
import { destinationOf } from '../api/client.ts';
import { useAction, useLoad } from '../api/hooks.ts';
import { busOf, type PagePath } from '../api/page-paths.ts';
import { href } from '../ui/route.ts';
import { Badge, Failure, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { number, words } from '../ui/words.ts';
import { useStats } from './stats.ts';

export function Points({ path }: { path: PagePath }) {
  const points = useLoad(path, () => destinationOf(path).points(), { everyMs: 10_000 });
  const stats = useStats(path, 10_000).value?.now;
  const { run, error } = useAction();

  function depth({ name, type }: PointView) {
    const point = (type === 'mediation' ? stats?.mediationPoints : stats?.points)?.find(
      (one) => one.name === name,
    );
    if (!point || type === 'publication') return undefined;
    return (
      <a href={href([...path, 'messages'], { [`${type}Point`]: name })}>{number(point.depth)}</a>
    );
  }

  function actions({ engine, type, sendAllowed, state }: PointView) {
    const destination = destinationOf(path);
    const point =
      type === 'mediation' ? destination.mediationPoint(engine) : destination.queuePoint(engine);
    const verb = state.startsWith('stopped') ? 'start' : 'stop';
    const openOrClose = () => point.modify({ sendAllowed: !sendAllowed }).then(points.reload);
    const startOrStop = () => destination.mediationPoint(engine)[verb]().then(points.reload);
    return (
      <div class="row">
        {type !== 'publication' && (
          <button type="button" onClick={() => run(openOrClose)}>
            {sendAllowed ? 'Close' : 'Open'}
          </button>
        )}
        {type === 'mediation' && (
          <button type="button" onClick={() => run(startOrStop)}>
            {words(verb)}
          </button>
        )}
      </div>
    );
  }

  return (
    <Loaded from={points}>
      {(rows) => (
        <>
          <Failure error={error} />
          <Table
            rows={rows}
            columns={{
              Point: ({ name }) => name,
              Type: ({ type }) => `${words(type)} point`,
              Engine: ({ engine }) => (
                <a href={href([...busOf(path), 'engines', engine])}>{engine}</a>
              ),
              State: ({ state, reason }) => (
                <>
                  <Badge of={state} />
                  <small>{reason}</small>
                </>
              ),
              'New messages': ({ sendAllowed }) => <Badge of={sendAllowed ? 'open' : 'closed'} />,
              Depth: depth,
              Actions: actions,
            }}
          />
        </>
      )}
    </Loaded>
  );
}
