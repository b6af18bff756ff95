import { linkEdit } from '../../shared/api/schemas/links.ts';
import { quoted } from '../../shared/errors.ts';
import type { Link } from '../common/links.ts';
import { linkTo } from '../common/links.ts';
import { refuse, valid, validName } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import { applyAttributes, channelRules, noted, reportAll } from './attributes.ts';
import type { Handler, QueueManager } from './manager.ts';
import { defaultObjects, isSystemObject } from './manager.ts';
import { textOf } from './parse.ts';

// A transmission queue and its sender channel together are one link, which has the queue's name.
// The link's description starts with the channel's, so that later commands can find it.

const labelOf = (channel: string) => `CHANNEL(${channel})`;

export const channelOf = ({ description }: Link) =>
  /^CHANNEL\(([^)]*)\)/.exec(description ?? '')?.[1];

export const linkFor = (manager: QueueManager, name: string, report: CommandReport) =>
  linkTo(manager, name, report, { propertyControl: 'MQ_COMPAT' });

/** By custom, a channel's name ends with the queue manager that it leads to. */
const partnerIn = (channel: string) => channel.split(/(?:^|\.)TO\./).at(-1) as string;

export function linkOfChannel(manager: QueueManager, channel: string): string | undefined {
  const { links = {} } = manager.bus;
  const labelled = manager.session.isLive
    ? Object.entries(links).find(([, link]) => channelOf(link) === channel)?.[0]
    : undefined;
  return [manager.linksByChannel.get(channel), labelled, channel, partnerIn(channel)].find(
    (name) => name !== undefined && Object.hasOwn(links, name),
  );
}

const rules = new Map([...channelRules, ['DESCR', noted('description')]]);

export const saveChannel: Handler = (manager, command, report) => {
  const type = textOf(command, 'CHLTYPE');
  const known = linkOfChannel(manager, command.name ?? '');
  if (!type && !known && !command.parameters.has('LIKE')) refuse('Expected CHLTYPE.');
  if (type && type !== 'SDR' && type !== 'SVR')
    return reportAll(command, report, 'Only a channel that sends to one partner becomes a link.');
  const name = validName(command.name);
  if (isSystemObject(name)) {
    if (name !== defaultObjects.CHANNEL) return reportAll(command, report, "It is MQ's own.");
    report.kept(undefined, 'Later sender channels start from it.');
    return applyAttributes(command, report, rules, manager.systemObjects.get(name) as object);
  }
  const isNew = command.verb === 'DEFINE';
  const existing = known === undefined ? undefined : manager.bus.links?.[known];
  if (existing && channelOf(existing) === name) manager.checkNew(command, existing);
  if (!isNew && !known && manager.session.isLive)
    refuse(`There is no link for the channel ${quoted(name)}.`);
  const pattern = manager.patternFor(command, report, 'CHANNEL', (like) => {
    const { propertyControl } = manager.bus.links?.[linkOfChannel(manager, like) ?? ''] ?? {};
    return propertyControl ? { propertyControl } : undefined;
  });
  const text = textOf(command, 'DESCR');
  const description = valid(linkEdit.shape.description, `${labelOf(name)} ${text ?? ''}`.trim());
  const linkName = textOf(command, 'XMITQ') || (known ?? partnerIn(name));
  const link = linkFor(manager, linkName, report);
  manager.linksByChannel.set(name, linkName);
  if (isNew) Object.assign(link, pattern);
  if (isNew || !known || text !== undefined) link.description = description;
  report.kept(undefined, `The link ${quoted(linkName)}.`);
  applyAttributes(command, report, rules, link);
};

/** The messages that wait belong to the transmission queue, so the link stays. */
export const pauseChannel: Handler = (manager, command, report) => {
  const name = linkOfChannel(manager, command.name ?? '');
  const link = name === undefined ? undefined : manager.bus.links?.[name];
  if (!link) return reportAll(command, report, 'No link stands for this channel.');
  if (command.verb === 'START') delete link.paused;
  else link.paused = true;
  if (command.verb === 'DELETE') delete link.description;
  report.kept(
    undefined,
    `The link ${quoted(name ?? '')} is ${link.paused ? 'paused' : 'running'}.`,
  );
  applyAttributes(command, report, new Map(), link);
};
