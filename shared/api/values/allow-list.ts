import { quoted } from '../../errors.ts';

/** An entry is a host name, or `*.` and a domain. Any other could never match, so it is refused. */
export function readAllowList(hosts: string[]): string[] {
  const entries = hosts.map((host) => host.trim().toLowerCase()).filter(Boolean);
  const unusable = entries.find((entry) => !/^((\*\.)?[\w.-]+|\[[\da-f:]+\])$/.test(entry));
  if (unusable)
    throw new Error(
      `${quoted(unusable)} cannot be an allowed host. Give a name such as shipping.example or *.partners.example, with no scheme, port or path.`,
    );
  return entries;
}

export const covers = (entry: string, hostname: string) =>
  entry.startsWith('*.') ? hostname.endsWith(entry.slice(1)) : hostname === entry;
