import { type AuditEntry, auditSlot, isAuditing } from '../../shared/access/audit-trail.ts';
import { tolerate } from '../../shared/broker.ts';
import { differences } from '../../shared/collections.ts';
import { digest } from '../../shared/digest.ts';
import { BrokerError, hasCode, statusOfCode } from '../../shared/errors.ts';
import type { Reply, Request, Route } from './route.ts';

const SECRETS = ['secret', 'key', 'apiKey'];
const LARGEST_VALUE = 8 * 1024;

/** A view as the trail keeps it. */
function kept(view: object, names = Object.keys(view)): Record<string, unknown> {
  const entries = names
    .filter((name) => !SECRETS.includes(name) && name !== 'sources' && name !== 'overrides')
    .map((name) => {
      const value = (view as Record<string, unknown>)[name];
      // A URL's query is where a token would be.
      if (name === 'address' && typeof value === 'string')
        return [name, value.replace(/\?.*/, '?…')];
      const json = JSON.stringify(value ?? null);
      return [
        name,
        json.length > LARGEST_VALUE
          ? `${json.length} characters, SHA-256 ${digest(json, 64)}`
          : (value ?? null),
      ];
    });
  return Object.fromEntries(entries);
}

export function entryFor(
  { operationId }: Route,
  { caller, params, sourceIp }: Pick<Request, 'caller' | 'params' | 'sourceIp'>,
): Omit<AuditEntry, 'outcome'> {
  const { bus, ...names }: Record<string, string> = params;
  // Somebody may have put a key where its id belongs.
  const resource = Object.fromEntries(
    Object.entries(names).map(([name, value]) => [name, value.replace(/^bw_.{40,}/, 'bw_…')]),
  );
  return { user: caller.user, keyId: caller.key?.id, sourceIp, action: operationId, bus, resource };
}

function changeIn({ method }: Route, request: Request, before: object | undefined, answer: object) {
  const query = request.query as object;
  if ('count' in answer) {
    const { cursor, ...criteria } = { ...query, ...(request.body as { cursor?: string }) };
    return { criteria: kept(criteria), count: answer.count as number };
  }
  if (method === 'DELETE')
    return {
      before: kept(answer),
      criteria: Object.keys(query).length > 0 ? kept(query) : undefined,
    };
  if (!before) return { after: kept(answer) };
  const names = differences(before, answer);
  const replaced = SECRETS.filter((name) => name in ((request.body ?? {}) as object)).map(
    (name) => [name, 'replaced'],
  );
  return {
    before: kept(before, names),
    after: { ...kept(answer, names), ...Object.fromEntries(replaced) },
  };
}

/** Records a route that changes something. The record comes first, so no change goes without one. */
export function audited(route: Route): Route {
  if (route.method === 'GET') return route;
  async function handle(request: Request): Promise<Reply> {
    const { broker } = request;
    const entry = entryFor(route, request);
    const isOn = route.isAlwaysAudited || (await isAuditing(broker, entry.bus));
    if (!isOn || (request.body as { dryRun?: boolean } | undefined)?.dryRun)
      return route.handle(request);
    const before = await route.before?.(request).catch((error) => {
      if (!(error instanceof BrokerError && statusOfCode[error.code] === 404)) throw error;
      return undefined;
    });
    const slot = auditSlot(broker);
    const complete = (work: Promise<unknown>) => tolerate(broker, 'complete an audit record', work);
    await slot.write({ ...entry, outcome: 'unknown' });
    const more = {};
    const reply = await route
      .handle({ ...request, alsoAudit: (fields) => Object.assign(more, fields) })
      .catch(async (error) => {
        // A refusal is recorded as all refusals are. After any other fault, the change may yet have been made.
        if (hasCode(error, 'Forbidden', 'Unauthenticated')) await complete(slot.withdraw());
        else if (error instanceof BrokerError && statusOfCode[error.code] < 500) {
          await complete(slot.write({ ...entry, outcome: 'failed', code: error.code }));
        }
        throw error;
      });
    const done = {
      ...entry,
      ...changeIn(route, request, before, reply.answer as object),
      ...more,
      outcome: 'done',
    } as const;
    await complete(slot.write(done));
    return reply;
  }
  return { ...route, handle };
}
