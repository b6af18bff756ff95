import { quoted } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import { isQueue } from '../common/draft.ts';
import { requireAcross } from '../common/links.ts';
import type { Settings } from '../common/outcomes.ts';
import { attempt, refuse } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import type { QueueManager } from './manager.ts';

/** Where a name leads on this bus. A queue that is missing there is supplied. */
function follow(manager: QueueManager, start: string, report: CommandReport) {
  let name = start;
  for (let hops = 0; hops < limits.hops; hops++) {
    const found =
      manager.find(name) ??
      manager.supply('queue', name, report, () => {
        const own = manager.systemObjects.get(name);
        const settings = own && isQueue(own) ? { ...own } : manager.defaultsOf('QLOCAL');
        return manager.put(name, { ...settings, exceptionDestination: undefined });
      });
    if (found.type !== 'alias') return { name, type: found.type };
    if (!found.target) refuse(`The alias ${quoted(name)} has no target.`);
    if (found.targetBus) {
      requireAcross(manager, found.targetBus, found.target, report);
      return { name, type: found.type };
    }
    name = found.target;
  }
  return refuse(`The aliases from ${quoted(start)} go round in a loop.`);
}

interface Reference {
  attribute: string;
  setting: 'target' | 'exceptionDestination' | 'deliverTo';
  /** The name of the queue that refers, if it is one. */
  owner?: string;
  /** What refers, as the last command left it. */
  current(): Settings | undefined;
  undo(): void;
}

/** MQ lets an object name a queue that comes later, or never. Busway needs it to exist. */
export function checkAtEnd(manager: QueueManager, report: CommandReport, reference: Reference) {
  const { attribute, setting, owner, current, undo } = reference;
  function check(): void {
    const settings = current();
    if (settings?.type === 'alias' && setting === 'target') follow(manager, owner ?? '', report);
    const named = settings?.[setting];
    if (setting === 'target' || typeof named !== 'string' || !named) return;
    const { name, type } = follow(manager, named, report);
    if (type === 'topicSpace') refuse(`${quoted(named)} is not a queue.`);
    if (name === owner) refuse('A queue cannot be its own backout queue.');
  }
  manager.later(report, attribute, () => {
    if (!attempt(report, attribute, check)) undo();
  });
}
