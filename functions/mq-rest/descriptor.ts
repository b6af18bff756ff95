import type { ShownMessage } from '../../shared/api/schemas/messages.ts';
import { isPersistent, levelOf } from '../../shared/api/values/reliability.ts';
import { qualified, relativeTo } from '../../shared/api/values/routing-paths.ts';
import type { Request } from '../http/route.ts';
import { MqRefusal, OTHER } from './errors.ts';

// The `ibm-mq-md-…` headers. MQ's ids have 24 bytes, and a message id here has 16, so it is filled up with zeros.

export type Version = 1 | 2 | 3;

const FILL = '0'.repeat(16);
const HEX_ID = /^(?:ID:)?([\da-f]{48})$/i;

const invalid = (name: string, expected: string) =>
  new MqRefusal(400, OTHER, `${name}: Expected ${expected}.`);

const written = (hex: string, version: Version) => (version === 3 ? `ID:${hex}` : hex);

export const messageIdFor = (id: string, version: Version) => written(id + FILL, version);

/** The ids that a query's `messageId` can mean. Zeros mean any. */
export function idsMeant(given: string | undefined): string[] | undefined {
  if (given === undefined) return undefined;
  const hex = HEX_ID.exec(given)?.[1]?.toLowerCase();
  if (!hex) throw invalid('messageId', '48 hex digits');
  return /^0+$/.test(hex) ? undefined : hex.endsWith(FILL) ? [hex.slice(0, 32)] : [];
}

/** How a correlation id is stored, and then the other ways in which the same 24 bytes may have been. */
export function correlationIdsMeant(given: string | undefined, version: Version): string[] {
  if (!given) return [];
  if (version === 3 && !given.startsWith('ID:')) return [given];
  const hex = HEX_ID.exec(given)?.[1]?.toLowerCase();
  if (!hex) throw invalid('correlationId', '48 hex digits');
  if (/^0+$/.test(hex)) return [];
  const short = hex.endsWith(FILL) ? [hex.slice(0, 32)] : [];
  const text = Buffer.from(hex, 'hex').toString().replace(/\0+$/, '');
  // Before version 3 there is no text, so a reply to one of the broker's own ids must come back as that id.
  // Those start with the time. Another that is padded further is MQ's.
  const isOwn = version < 3 && (/^0[12]/.test(hex) || !hex.endsWith(`00000000${FILL}`));
  const forms = isOwn ? [...short, `ID:${hex}`] : [`ID:${hex}`, ...short];
  return /^[^\p{Cc}\uFFFD]+$/u.test(text) ? [...forms, text] : forms;
}

export function correlationIdFor(id: string, version: Version): string {
  const hex = /^ID:([\da-f]{48})$/.exec(id)?.[1];
  if (hex) return written(hex, version);
  if (version === 3 && /^(?!ID:)[!-~]([ -~]*[!-~])?$/.test(id)) return id;
  const bytes = /^[\da-f]{32}$/.test(id) ? id : Buffer.from(id).toString('hex');
  return written(bytes.padEnd(48, '0').slice(0, 48), version);
}

type Headers = Request['headers'];

export function readDescriptor(headers: Headers, bus: string, version: Version) {
  const header = (name: string) => headers[`ibm-mq-md-${name.toLowerCase()}`]?.trim() || undefined;
  function matching(name: string, pattern: RegExp, expected: string, byDefault: string): string {
    const value = header(name) ?? byDefault;
    if (!pattern.test(value)) throw invalid(`ibm-mq-md-${name}`, expected);
    return value.toLowerCase();
  }
  const expiry = matching(
    'expiry',
    /^(unlimited|\d{1,11})$/i,
    'unlimited, or milliseconds',
    'unlimited',
  );
  const persistence = matching(
    'persistence',
    /^(non)?persistent$/i,
    'persistent or nonPersistent',
    'nonPersistent',
  );
  const priority =
    version === 3
      ? matching('priority', /^(\d|asDestination)$/i, '0 to 9, or asDestination', 'asDestination')
      : '4';
  const [, destination, manager] = /^(.+?)(?:@([^@]*))?$/.exec(header('replyTo') ?? '') ?? [];
  if (/[^ -~]/.test(header('correlationId') ?? ''))
    throw invalid('ibm-mq-md-correlationId', 'ASCII');
  return {
    correlationId: correlationIdsMeant(header('correlationId'), version)[0],
    timeToLiveMs: expiry === 'unlimited' ? undefined : Math.max(1, Number(expiry)),
    reliability: persistence === 'persistent' ? 'ASSURED_PERSISTENT' : 'EXPRESS_NONPERSISTENT',
    priority: priority === 'asdestination' ? undefined : Number(priority),
    replyTo: destination && relativeTo(bus, { bus: manager || bus, destination }),
  };
}

export function descriptorOf(
  message: ShownMessage,
  bus: string,
  version: Version,
  now: number,
): Record<string, string> {
  const { id, correlationId, expiresAt, reliability, replyTo, priority } = message;
  const back = replyTo && qualified(replyTo, bus);
  const fields = {
    messageId: messageIdFor(id, version),
    correlationId: correlationId && correlationIdFor(correlationId, version),
    expiry: expiresAt ? String(Math.max(0, Date.parse(expiresAt) - now)) : 'unlimited',
    persistence: isPersistent(levelOf(reliability)) ? 'persistent' : 'nonPersistent',
    replyTo: back && `${back.destination}@${back.bus}`.replace(/[^ -~]+/g, encodeURIComponent),
    priority: version === 3 ? String(priority) : undefined,
  };
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, value]) =>
      value ? [[`ibm-mq-md-${name}`, value]] : [],
    ),
  );
}
