import { quoted } from '../../../shared/errors.ts';
import { holdsUnknown, howToSupply, Refusal } from '../script/values.ts';
import type { Call } from './call.ts';
import type { Cell } from './cell.ts';

// Engines keep WebSphere's names, so that the names of points and system exception destinations stay too.

export const MEMBER = ['node', 'server', 'cluster'];

export const clusterEngine = (cluster: string, index: number, bus: string) =>
  `${cluster}.${String(index).padStart(3, '0')}-${bus}`;

export const enginesOfCluster = (cell: Cell, bus: string, cluster: string) =>
  cell.engines(bus).filter((name) => name.replace(/\.\d{3}-/, '\n') === `${cluster}\n${bus}`);

function sayOfMember(call: Call, note: string): undefined {
  for (const name of MEMBER)
    if (call.peek(name) !== undefined) call.say('approximated', name, note);
}

/** The first engine of the bus member that a command names, if the script says which that is. */
export function firstEngine(call: Call, bus: string): string | undefined {
  const missing = MEMBER.map((name) => call.peek(name) ?? '').find(holdsUnknown);
  if (missing) return sayOfMember(call, `The engine main stands in. ${howToSupply(missing)}`);
  const [node, server, cluster] = MEMBER.map((name) => call.get(name));
  if (cluster) return clusterEngine(cluster, 0, bus);
  if (node && server) return `${node}.${server}-${bus}`;
  if (node || server) throw new Refusal('Give -node and -server together, or -cluster.');
  return undefined;
}

/** The engines of the bus member that a command names. Undefined leaves the default. */
export function enginesOfMember(call: Call, cell: Cell, bus: string): string[] | undefined {
  const first = firstEngine(call, bus);
  if (first === undefined) return undefined;
  if (!cell.engines(bus).includes(first)) {
    if (cell.session.isLive)
      return sayOfMember(call, `The bus has no engine ${quoted(first)}, so main stands in.`);
    cell.addEngine(bus, first);
    cell.missing(call, `engine ${quoted(first)}`);
  }
  const cluster = call.get('cluster');
  const all = cluster ? enginesOfCluster(cell, bus, cluster) : [];
  return all.length > 0 ? all : [first];
}
