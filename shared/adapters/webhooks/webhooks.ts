import { createHmac } from 'node:crypto';
import { covers, readAllowList } from '../../api/values/allow-list.ts';
import { digest } from '../../digest.ts';
import {
  BrokeOff,
  NotReached,
  type Outbound,
  outcomeIn,
  TARGET_TIMEOUT_MS,
  type Target,
  TimedOut,
} from '../../ports/outbound.ts';

/** As much as a function can answer. */
const LONGEST_ANSWER = 6 * 1024 * 1024;

/** By status, and by the code of a connection's error. */
const FAILURES: Record<number | string, typeof NotReached | undefined> = {
  429: NotReached,
  502: BrokeOff,
  503: NotReached,
  504: TimedOut,
  ECONNRESET: BrokeOff,
  EPIPE: BrokeOff,
  UND_ERR_SOCKET: BrokeOff,
};

const isLoopback = (hostname: string) => /^(127\.\d+\.\d+\.\d+|localhost|\[::1\])$/.test(hostname);

async function readAnswer({ body }: Response): Promise<string> {
  const parts: Uint8Array[] = [];
  let length = 0;
  for await (const part of body ?? []) {
    length += part.length;
    parts.push(part);
    // An answer that is cut off no longer parses, and so fails the batch.
    if (length > LONGEST_ANSWER) break;
  }
  return Buffer.concat(parts).toString();
}

function signature(secret: string, id: string, body: string) {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  const signed = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signed}` };
}

async function post(
  { address, secret, apiKey }: Target,
  id: string,
  type: string,
  body: string,
  timeoutMs = TARGET_TIMEOUT_MS,
) {
  const failed = (error: Error) => {
    const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
    throw new (error.name === 'TimeoutError' ? TimedOut : (FAILURES[code ?? ''] ?? NotReached))(
      message,
    );
  };
  const response = await fetch(address, {
    method: 'POST',
    headers: {
      'content-type': type,
      ...(secret && signature(secret, id, body)),
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    },
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(failed);
  if (response.ok) return readAnswer(response).catch(failed);
  // Only another broker's answer is known to hold no secrets.
  const isProblem = apiKey && response.headers.get('content-type')?.includes('problem+json');
  const detail = isProblem ? ` ${JSON.parse(await readAnswer(response)).detail}` : '';
  if (!isProblem) await response.body?.cancel();
  throw new (FAILURES[response.status] ?? Error)(
    `The endpoint answered ${response.status}.${detail}`,
  );
}

/** Posts to hosts on an allow-list, signed as Standard Webhooks. Both backends use it. */
export function webhooks(allowedHosts: string[]): Outbound {
  const entries = readAllowList(allowedHosts);
  function obstacle({ type, address }: Target): string | undefined {
    if (type !== 'http') return `A transport of type ${type} needs a broker on AWS.`;
    if (!URL.canParse(address)) return 'Expected a URL.';
    const { protocol, hostname, username, password } = new URL(address);
    if (protocol !== 'https:' && !(protocol === 'http:' && isLoopback(hostname)))
      return 'Expected an https URL.';
    if (username || password) return 'A URL cannot hold credentials. Check the signature instead.';
    if (entries.some((entry) => covers(entry, hostname))) return undefined;
    return `${hostname} is not on this deployment's allow-list: allowedHosts, or serve --allow-host.`;
  }
  return {
    obstacle,
    async deliver(target, events, { asBatch }) {
      const body = asBatch ? `[${events.map(({ json }) => json).join()}]` : (events[0]?.json ?? '');
      // The same messages have the same id on every attempt, so that a receiver can tell a repeat.
      const id = digest(events.map((one) => one.source + one.id).join(), 32);
      const type = asBatch ? 'application/cloudevents-batch+json' : 'application/cloudevents+json';
      return outcomeIn(await post(target, id, type, body), events);
    },
    call: (target, id, json, timeoutMs) => post(target, id, 'application/json', json, timeoutMs),
  };
}
