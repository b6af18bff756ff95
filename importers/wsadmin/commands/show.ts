import type { DestinationDefinition } from '../../../shared/api/schemas/definitions.ts';
import { effectiveOf } from '../../common/session.ts';
import type { Cell, Located } from './cell.ts';
import { typeOf } from './cell.ts';

const ALWAYS = [
  'receiveExclusive',
  'defaultForwardRoutingPath',
  'defaultPriority',
  'exceptionDestination',
  'uuid',
  'overrideOfQOSByProducerAllowed',
  'sendAllowed',
  'maxFailedDeliveries',
  'maxReliability',
  'reliability',
  'receiveAllowed',
];

const IF_SET = [
  'description',
  'blockedRetryTimeoutMs',
  'persistRedeliveryCount',
  'maintainStrictMessageOrder',
  'auditAllowed',
  'replyDestination',
  'replyDestinationBus',
  'delegateAuthorizationCheckToTarget',
  'queuePoints',
  'mediationPoints',
] as const;

const INHERITED = {
  defaultPriority: -1,
  overrideOfQOSByProducerAllowed: 'INHERIT',
  sendAllowed: 'INHERIT',
  maxReliability: 'INHERIT',
  reliability: 'INHERIT',
  receiveAllowed: 'INHERIT',
};

/** The last entries tell the type, which WebSphere does not print. */
function valuesOf({ session }: Cell, { bus, name, destination }: Located): [object, object] {
  const { target, targetBus = bus, topicAccessCheckRequired = true } = destination;
  const type = typeOf(destination);
  if (type === 'foreign')
    return [{ ...INHERITED, receiveAllowed: undefined, ...destination }, { foreignBus: targetBus }];
  if (type === 'alias')
    return [
      { ...INHERITED, ...destination },
      { targetBus, targetIdentifier: target },
    ];
  return [effectiveOf(session, bus, name), type === 'queue' ? {} : { topicAccessCheckRequired }];
}

/** What showSIBDestination prints. */
export function shown(cell: Cell, own: Located): string {
  const { bus, name, destination } = own;
  const [settings, ofType] = valuesOf(cell, own);
  const values = { ...settings } as DestinationDefinition;
  const hops = values.defaultForwardRoutingPath?.map((hop) =>
    typeof hop === 'string' ? `[${bus}, ${hop}]` : `[${hop.bus}, ${hop.destination}]`,
  );
  const exception = values.exceptionDestination;
  const usual: Record<string, unknown> = {
    ...values,
    defaultForwardRoutingPath: hops,
    exceptionDestination:
      exception && typeof exception === 'object'
        ? `${exception.bus}:${exception.destination}`
        : exception,
    uuid: cell.session.uuidOf(bus, name),
  };
  const entries = [
    ...ALWAYS.map((key) => [key, usual[key]]),
    ...IF_SET.map((key) => [key.replace(/Ms$/, ''), destination[key]]),
    ...Object.entries(ofType),
    ['identifier', name],
  ];
  const texts = entries.flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${Array.isArray(value) ? `[${value.join(' ')}]` : value}`,
  );
  return `{${texts.join(', ')}}`;
}

/** The entries of what showSIBDestination printed, which may have been wrapped. */
export function entriesIn(output: string): [name: string, value: string][] {
  const inner = output.slice(output.indexOf('{') + 1, output.lastIndexOf('}'));
  return inner.split(/,\s+(?=\w+=)/).flatMap((entry): [string, string][] => {
    const at = entry.indexOf('=');
    const value = entry
      .slice(at + 1)
      .split('\n')
      .map((part) => part.trim())
      .filter(Boolean)
      .join(' ');
    return value === 'null' ? [] : [[entry.slice(0, at).trim(), value]];
  });
}
