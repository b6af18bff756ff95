import { BrokerError } from '../../shared/errors.ts';
import type { Request } from '../http/route.ts';
import type { Version } from './descriptor.ts';
import { MqRefusal } from './errors.ts';
import { QUEUE_MANAGER } from './paths.ts';

// What every route of MQ's REST API shares.

export const MESSAGE = `${QUEUE_MANAGER}/queue/{destination}/message` as const;
export const ON_A_QUEUE = {
  takesKeys: true,
  gatewayPath: `${QUEUE_MANAGER}/queue/{proxy+}`,
} as const;

/** Clients and gateways refuse larger headers, and by then a destructive get would have taken the message. */
export const LONGEST_HEADER = 8 * 1024;

export type MqRequest = Request<'{version}{bus}'>;

export function versionOf(
  { params, headers }: MqRequest,
  { changes = false, since = 1 } = {},
): Version {
  const version = Number(/^v([123])$/.exec(params.version)?.[1]);
  if (!(version >= since))
    throw new BrokerError('RouteNotFound', `This request needs a version from v${since} to v3.`);
  // A page on another site can make a browser send its stored password, but not a header of its own.
  if (changes && headers['ibm-mq-rest-csrf-token'] === undefined) {
    throw new MqRefusal(
      400,
      'MQWB0100E',
      'The header ibm-mq-rest-csrf-token is needed. It may be empty.',
    );
  }
  return version as Version;
}
