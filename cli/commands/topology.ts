import { Argument, type Command } from 'commander';
import type { PointView } from '../../shared/api/schemas/points.ts';
import { withBroker } from '../context.ts';
import { shown, table } from '../output.ts';

function readPoint(text: string): { name: string; engine: string } {
  const at = text.lastIndexOf('@');
  if (at < 1)
    throw new Error(`Expected a point, as NAME@ENGINE, but found ${JSON.stringify(text)}.`);
  return { name: text.slice(0, at), engine: text.slice(at + 1) };
}

const pointTable = (points: PointView[]) =>
  table(
    points.map(({ name, type, state, sendAllowed, reason }) => [
      name,
      type,
      state,
      sendAllowed ? 'open' : 'closed',
      reason,
    ]),
    ['POINT', 'TYPE', 'STATE', 'SEND', 'REASON'],
  );

/** Commands for engines and points. */
export function addTopologyCommands(program: Command): void {
  withBroker(
    program
      .command('points')
      .description("list a destination's points, and their states")
      .argument('<destination>'),
    async ({ busway, print }, name: string) => {
      const points = await busway.queue(name).points();
      await print({ points }, () => pointTable(points));
    },
  );
  for (const verb of ['start', 'stop'] as const) {
    const command = program
      .command(verb)
      .description(`${verb} an engine, or a mediation point`)
      .addArgument(new Argument('<kind>').choices(['engine', 'mediation-point']))
      .argument('<name>', 'an engine, or NAME@ENGINE');
    withBroker(command, async ({ busway, print }, kind: string, text: string) => {
      const point = kind === 'engine' ? undefined : readPoint(text);
      const view = await (point
        ? busway.queue(point.name).mediationPoint(point.engine)
        : busway.engine(text))[verb]();
      await print(view, () => `${shown(text)} is ${view.state}.\n`);
    });
  }
  for (const verb of ['open', 'close'] as const) {
    const command = program
      .command(verb)
      .description(`${verb} a point to new messages: its sendAllowed`)
      .addArgument(new Argument('<kind>').choices(['queue-point', 'mediation-point']))
      .argument('<name>', 'NAME@ENGINE');
    withBroker(command, async ({ busway, print }, kind: string, text: string) => {
      const { name, engine } = readPoint(text);
      const point = busway
        .queue(name)
        [kind === 'queue-point' ? 'queuePoint' : 'mediationPoint'](engine);
      const view = await point.modify({ sendAllowed: verb === 'open' });
      await print(view, () => pointTable([view]));
    });
  }
}
