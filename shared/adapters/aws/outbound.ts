import type { Outbound } from '../../ports/outbound.ts';
import { webhooks } from '../webhooks/webhooks.ts';
import type { Environment } from './environment.ts';
import { lazily } from './sdk.ts';

const SERVICES = { lambda: 'lambda', sqs: 'sqs', eventBridge: 'events' };

/** Reaches only what was handed to the construct. The function's role allows no more. */
export function awsOutbound({
  BUSWAY_ALLOWED_HOSTS = '',
  BUSWAY_TARGET_ARNS = '',
}: Environment): Outbound {
  const http = webhooks(BUSWAY_ALLOWED_HOSTS.split(','));
  const targets = lazily(async () => new (await import('./targets.ts')).AwsTargets());
  return {
    obstacle(target) {
      const { type, address } = target;
      if (type === 'http') return http.obstacle(target);
      if (address.split(':')[2] !== SERVICES[type])
        return `Expected the ARN of a target of type ${type}.`;
      return BUSWAY_TARGET_ARNS.split(',').includes(address)
        ? undefined
        : "This ARN is not among the construct's targets.";
    },
    deliver: async (target, events, options) =>
      target.type === 'http'
        ? http.deliver(target, events, options)
        : (await targets()).deliver(target, events),
    call: async (target, id, json, timeoutMs) =>
      target.type === 'http'
        ? http.call(target, id, json, timeoutMs)
        : (await targets()).invoke(target.address, json, timeoutMs),
  };
}
