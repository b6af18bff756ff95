import { channelEdit } from '../../shared/api/schemas/channels.ts';
import { transportEdit } from '../../shared/api/schemas/transports.ts';
import { quoted } from '../../shared/errors.ts';
import { variableFor } from '../common/names.ts';
import type { Settings } from '../common/outcomes.ts';
import { attempt, refuse, table, valid } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import type { Server } from './server.ts';
import { bytesIn, millisecondsIn } from './words.ts';

/** Carries out a `[heading]`, and returns what takes the lines below it. */
export type Section = (
  server: Server,
  heading: string,
  report: CommandReport,
) => (text: string, report: CommandReport) => void;

function entryIn(text: string): [key: string, value: string] {
  const at = text.indexOf('=');
  if (at < 1) refuse('Expected key = value.');
  return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}

function addTransport(server: Server, name: string) {
  const url = server.session.variables.get(variableFor(name, 'URL'));
  const address = url && { address: valid(transportEdit.shape.address, url) };
  return server.putPart('transports', name, {
    type: 'http',
    ...server.bus.transports?.[name],
    ...address,
  });
}

export const transportSection: Section = (server, name, report) => {
  const { address } = addTransport(server, name);
  const remedy = `It only imports, until you give --var ${variableFor(name, 'URL')}=URL.`;
  report.approximated(
    undefined,
    `A transport that carries CloudEvents. ${address ? `It exports to ${address}.` : remedy}`,
  );
  return (text, lineReport) =>
    lineReport.notApplicable(entryIn(text)[0], 'Busway does not speak Rendezvous or FTL.');
};

const channelKeys = table({
  maxrate: { setting: 'maxBytesPerSecond', read: bytesIn },
  maxtime: { setting: 'retentionMs', read: millisecondsIn },
} as const);

export const channelSection: Section = (server, name, report) => {
  const channel = server.putPart('channels', name, server.bus.channels?.[name] ?? {});
  report.approximated(undefined, 'A channel, which listeners read over HTTPS.');
  return (text, lineReport) => {
    const [key, value] = entryIn(text);
    const known = channelKeys.get(key.toLowerCase());
    if (!known) return lineReport.notApplicable(key, 'A channel does not use IP multicast.');
    attempt(lineReport, key, () => {
      channel[known.setting] = valid(channelEdit.shape[known.setting], known.read(value));
      lineReport.kept(key, `${known.setting}: ${channel[known.setting]}`);
    });
  };
};

/** The broker refuses a setting that names a transport or channel which it does not have. */
export function requireConnections(server: Server, set: Settings, report: CommandReport): void {
  const { channel } = set;
  if (channel && !server.bus.channels?.[channel])
    server.supply('channel', channel, report, () => server.putPart('channels', channel, {}));
  for (const name of [...(set.import ?? []), ...(set.export ?? [])]) {
    const { address } =
      server.bus.transports?.[name] ??
      server.supply('transport', name, report, () => addTransport(server, name));
    if (address || !set.export) continue;
    const remedy = server.session.isLive
      ? 'Set its `address`.'
      : `Give --var ${variableFor(name, 'URL')}=URL.`;
    refuse(`The transport ${quoted(name)} has no address to export to. ${remedy}`);
  }
}
