import type { Properties } from '../values/property-values.ts';
import { valueOfProperty } from '../values/property-values.ts';
import type { Named } from '../values/routing-paths.ts';
import { qualified } from '../values/routing-paths.ts';

// The fields of a message that JMS keeps in the folders `mcd` and `jms`.

export interface JmsFields {
  type?: string;
  correlationId?: string;
  groupId?: string;
  replyTo?: Named;
  priority?: number;
  /** Epoch milliseconds. */
  expiresAt?: number;
  persistent?: boolean;
}

const DEFAULT_PRIORITY = 4;

function toUri(named: Named): string {
  const { bus, destination } = qualified(named, '');
  return `queue://${bus}/${destination}`;
}

/** Only a queue can be replied to. */
function fromUri(uri = ''): Named | undefined {
  const [, bus, destination] = /^queue:\/\/([^/]*)\/([^?]+)/.exec(uri) ?? [];
  return bus && destination ? { bus, destination } : destination;
}

/** The properties that stand for the fields. */
export function fromJmsFields({
  type,
  correlationId,
  groupId,
  replyTo,
  priority,
  expiresAt,
  persistent,
}: JmsFields): Properties {
  const texts = {
    'mcd.Type': type,
    'jms.Rto': replyTo && toUri(replyTo),
    'jms.Exp': expiresAt,
    'jms.Cid': correlationId,
    'jms.Dlv': persistent === undefined ? undefined : persistent ? 2 : 1,
    'jms.Pri': priority === DEFAULT_PRIORITY ? undefined : priority,
    'jms.Gid': groupId,
  };
  return Object.fromEntries(
    Object.entries(texts).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)]],
    ),
  );
}

/** Parts properties into the fields that some stand for, and the others. */
export function toJmsFields(all: Properties): JmsFields & { properties: Properties } {
  const properties = { ...all };
  function take<T>(name: string, read: (text: string) => T | undefined): T | undefined {
    const property = properties[name];
    const value =
      property === undefined ? undefined : read(String(valueOfProperty(property) ?? ''));
    // One that says nothing usable stays a property.
    if (value !== undefined) delete properties[name];
    return value;
  }
  const text = (value: string) => value || undefined;
  const number = (pattern: RegExp) => (value: string) =>
    pattern.test(value) ? Number(value) : undefined;
  const deliveryMode = take('jms.Dlv', number(/^[12]$/));
  return {
    type: take('mcd.Type', text),
    correlationId: take('jms.Cid', text),
    groupId: take('jms.Gid', text),
    replyTo: take('jms.Rto', fromUri),
    priority: take('jms.Pri', number(/^\d$/)),
    expiresAt: take('jms.Exp', number(/^\d{1,15}$/)) || undefined,
    persistent: deliveryMode && deliveryMode === 2,
    properties,
  } as JmsFields & { properties: Properties };
}
