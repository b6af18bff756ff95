import type { BusDefinition } from '../../shared/api/schemas/definitions.ts';
import { linkEdit } from '../../shared/api/schemas/links.ts';
import { linkQueueName } from '../../shared/api/values/names.ts';
import { quoted } from '../../shared/errors.ts';
import type { Draft } from './draft.ts';
import { variableFor } from './names.ts';
import { refuse, valid, validName } from './outcomes.ts';
import type { CommandReport } from './report.ts';
import { nameMap } from './session.ts';

export type Link = NonNullable<BusDefinition['links']>[string];

function farEnd(draft: Draft, name: string, report: CommandReport): Link {
  const { variables, definitions, isLive, bus } = draft.session;
  const [url, key] = [variableFor(name, 'URL'), variableFor(name, 'API_KEY')];
  const busVariable = variableFor(name, 'BUS');
  const remoteBus = validName(variables.get(busVariable) ?? name);
  if (name === bus || remoteBus === bus)
    refuse(`Both ends of the link would be called ${quoted(bus)}. Choose another with --bus.`);
  const named = remoteBus === name ? {} : { remoteBus };
  if (variables.has(url)) {
    const address = valid(linkEdit.shape.address, variables.get(url));
    report.approximated(
      undefined,
      `The link ${quoted(name)} leads to the bus ${quoted(remoteBus)} at ${address}, and takes its key from the secret ${key}.`,
    );
    return { address, apiKey: { secret: key }, ...named };
  }
  const remedy = `For another broker give --var ${url}=URL, and for another bus --var ${busVariable}=NAME.`;
  if (isLive && !definitions.buses?.[remoteBus])
    refuse(`There is no link or bus named ${quoted(remoteBus)}. ${remedy}`);
  const far = draft.editBus(remoteBus);
  if (!isLive) far.createOnly = true;
  report.approximated(
    undefined,
    `The link ${quoted(name)} leads to the bus ${quoted(remoteBus)} in this deployment. ${remedy}`,
  );
  return named;
}

/** Finds a link, or adds it. */
export function linkTo(draft: Draft, name: string, report: CommandReport, defaults: Link): Link {
  const known = draft.bus.links?.[name];
  if (known) return known;
  validName(linkQueueName(validName(name)));
  const link = { ...farEnd(draft, name, report), ...defaults };
  const bus = draft.editBus();
  bus.links ??= nameMap();
  bus.links[name] = link;
  return link;
}

/** Within one deployment, the broker checks that what a link is to reach exists. */
export function requireAcross(draft: Draft, link: string, queue: string, report: CommandReport) {
  const { address, remoteBus } = draft.bus.links?.[link] ?? {};
  const bus = remoteBus ?? link;
  if (address || draft.find(queue, bus)) return;
  draft.supply('queue', queue, report, () => draft.put(queue, {}, bus), bus);
}
