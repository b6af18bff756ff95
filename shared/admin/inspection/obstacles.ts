import type { Finding } from '../../api/schemas/diagnosis.ts';
import { found } from '../../api/schemas/diagnosis.ts';
import { qualified } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { allPoints } from '../../catalog/destination.ts';
import { findNamed } from '../../catalog/open.ts';
import { isForwarded } from '../../catalog/points.ts';
import { reachableTarget } from '../../catalog/transports.ts';
import { quoted } from '../../errors.ts';
import { isoTime } from '../../ports/clock.ts';
import { isStoppedOnError, readPushState, readRetryState } from '../../storage/retry-state.ts';
import { commandOn } from './commands.ts';

// What stands in the way by an administrator's choice, or because something outside has failed.

export function* closedGates(destination: Destination): Generator<Finding> {
  const { name, settings, foreign, record, points, mediationPoints } = destination;
  if (!settings.sendAllowed)
    yield found('sendClosed', `${quoted(name)} refuses every send.`, 'Set sendAllowed to true.');
  if (!settings.receiveAllowed && !foreign)
    yield found(
      'receiveClosed',
      `${quoted(name)} refuses every receive, so messages pile up.`,
      'Set receiveAllowed to true.',
    );
  for (const point of [...mediationPoints, ...points].filter(
    ({ closed, until }) => closed && until === undefined,
  )) {
    const kind = point.role ?? 'queue';
    yield found(
      'pointClosed',
      `The ${kind} point ${quoted(point.name)} is closed. Messages go to the other points or, with none open, are held or refused.`,
      `Open it: ${commandOn(destination, 'open', `${kind}-point`, point.name)}`,
    );
  }
  for (const engine of new Set(
    [...mediationPoints, ...points].flatMap(({ engine }) => (engine.stopped ? engine.name : [])),
  ))
    yield found(
      'engineStopped',
      `The engine ${quoted(engine)} is stopped, and what is on it waits.`,
      `Start it: ${commandOn(destination, 'start', 'engine', engine)}`,
    );
  if (record.settings.paused)
    yield found(
      'linkPaused',
      `The link to ${quoted(foreign?.bus ?? name)} is paused.`,
      'Set its paused to false.',
    );
}

export function* unreachableTarget(
  broker: Broker,
  { bus, record }: Destination,
): Generator<Finding> {
  const { push } = record.settings;
  if (push && !reachableTarget(broker, bus, push.transport))
    yield found(
      'pushUnreachable',
      `Messages are pushed to the transport ${quoted(push.transport)}, which is missing or not allowed.`,
      'Create the transport, and allow its host or its ARN in the deployment.',
    );
}

/** The reason may name a host, which is for the bus's administrators. */
export async function pushOutage(
  broker: Broker,
  destination: Destination,
  isAdministrator: boolean,
): Promise<Finding[]> {
  const { push } = destination.record.settings;
  const target = reachableTarget(broker, destination.bus, push?.transport);
  const failures = target && (await readPushState(broker, destination, target)).setback;
  if (!push || !failures) return [];
  return [
    found(
      'pushTargetDown',
      `The transport ${quoted(push.transport)} has been down since ${isoTime(failures.since)}${isAdministrator ? `: ${failures.reason}` : '.'}`,
      'Check its target. Messages wait, and lose no attempt. If one of them is what brings the target down, purge the first.',
    ),
  ];
}

/** A link's reason may name a host, which is for the bus's administrators. */
export async function forwardingFaults(
  broker: Broker,
  destination: Destination,
  isAdministrator: boolean,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const point of allPoints(destination).filter(isForwarded)) {
    const state = (await readRetryState(broker, point))?.value;
    const failures = state?.setback;
    const subject = `The mediation point ${quoted(point.name)}`;
    const start = commandOn(destination, 'start', 'mediation-point', point.name);
    if (point.stopped)
      findings.push(
        found('mediationStopped', `${subject} has been stopped.`, `Start it: ${start}`),
      );
    if (!failures) continue;
    const since = `since ${isoTime(failures.since)}${point.role || isAdministrator ? `: ${failures.reason}` : '.'}`;
    if (!point.role)
      findings.push(
        found(
          'linkDown',
          `The link has been down ${since}`,
          'Check its address and key, and the other broker. It keeps its messages, and keeps trying.',
        ),
      );
    else if (isStoppedOnError(state))
      findings.push(
        found(
          'mediationStopped',
          `${subject} has stopped on an error ${since}`,
          `Put the handler right, or purge the first message. Then: ${start}`,
        ),
      );
    else
      findings.push(
        found(
          'mediationFailing',
          `${subject} has been waiting ${since}`,
          'Check its handlers and their transports. It keeps trying.',
        ),
      );
  }
  return findings;
}

export async function brokenPath(
  broker: Broker,
  { bus, settings }: Destination,
): Promise<Finding[]> {
  const [hop] = settings.defaultForwardRoutingPath;
  if (hop === undefined || (await findNamed(broker, bus, hop))?.settings.sendAllowed) return [];
  const name = quoted(qualified(hop, bus.name).destination);
  return [
    found(
      'pathBroken',
      `Its path leads to ${name}, which is missing or takes no messages. They go to the exception destination.`,
      'Create it, set its sendAllowed, or change defaultForwardRoutingPath.',
    ),
  ];
}
