import type { PointView } from '../../shared/api/schemas/points.ts';
import { call, getAll, type Place } from '../api/call.ts';
import { useAction, useLoad } from '../api/hooks.ts';
import { busOf } from '../api/places.ts';
import { href } from '../ui/route.ts';
import { Badge, Failure, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { number, words } from '../ui/words.ts';
import { useFigures } from './figures.ts';

export function Points({ place }: { place: Place }) {
  const points = useLoad(place, () => getAll<PointView>([...place, 'points']), { everyMs: 10_000 });
  const stats = useFigures(place, 10_000).value?.now;
  const { run, error } = useAction();

  function depth({ name, type }: PointView) {
    const point = (type === 'mediation' ? stats?.mediationPoints : stats?.points)?.find(
      (one) => one.name === name,
    );
    if (!point || type === 'publication') return undefined;
    return (
      <a href={href([...place, 'messages'], { [`${type}Point`]: name })}>{number(point.depth)}</a>
    );
  }

  function actions({ engine, type, sendAllowed, state }: PointView) {
    const point = [...place, type === 'mediation' ? 'mediation-points' : 'points', engine];
    const verb = state.startsWith('stopped') ? 'start' : 'stop';
    const gate = () =>
      call('PATCH', point, { body: { sendAllowed: !sendAllowed } }).then(points.reload);
    const turn = () => call('POST', [...point, verb]).then(points.reload);
    return (
      <div class="row">
        {type !== 'publication' && (
          <button type="button" onClick={() => run(gate)}>
            {sendAllowed ? 'Close' : 'Open'}
          </button>
        )}
        {type === 'mediation' && (
          <button type="button" onClick={() => run(turn)}>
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
                <a href={href([...busOf(place), 'engines', engine])}>{engine}</a>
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
