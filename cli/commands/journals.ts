import type { Command } from 'commander';
import type { AuditQuery, AuditRecord } from '../../shared/api/schemas/audit.ts';
import type { TraceRecord } from '../../shared/api/schemas/trace.ts';
import { counted } from '../../shared/words.ts';
import { withBroker } from '../context.ts';
import { shown, table } from '../output.ts';

function auditLine({
  at,
  user = '-',
  action,
  bus,
  resource = {},
  outcome,
  code,
  detail,
  before,
  after,
  count,
  repeats,
}: AuditRecord): string {
  const changes =
    before && after
      ? Object.keys(after).map((name) => `${name}: ${shown(before[name])} -> ${shown(after[name])}`)
      : /grant|key|user/i.test(action)
        ? Object.entries(after ?? before ?? {}).map(([name, value]) => `${name}: ${shown(value)}`)
        : [];
  const notes = [
    ...changes,
    detail ?? code,
    count !== undefined && counted(count, 'message'),
    repeats && `after ${repeats} left out`,
  ].filter(Boolean);
  const what = [bus, ...Object.values(resource)].filter(Boolean).join(' / ');
  return `${[at, user, action, what, outcome, notes.join(', ')].filter(Boolean).map(shown).join('  ')}\n`;
}

function traceRow({
  at,
  event,
  id,
  destination,
  subscription,
  user,
  to,
  detail,
  body,
  bodyBase64,
}: TraceRecord) {
  const onward = to && `to ${typeof to === 'string' ? to : `${to.bus}:${to.destination}`}`;
  const text = body ?? (bodyBase64 && `base64:${bodyBase64}`);
  const notes = [onward, detail, text?.slice(0, 60).toWellFormed()].filter(Boolean).join('; ');
  return [
    at,
    event,
    subscription ? `${destination} / ${subscription}` : destination,
    user,
    id,
    notes,
  ];
}

export function addJournalCommands(program: Command): void {
  const audit = program
    .command('audit')
    .description("print a bus's audit trail; --json exports it, a record a line")
    .option('--all', 'that of the whole deployment, users and keys included')
    .option('--since <time>', 'ISO 8601')
    .option('--until <time>', 'ISO 8601')
    .option('--user <name>')
    .option('--action <name>', 'such as purge')
    .option('--destination <name>')
    .option('--outcome <outcome>', 'done, failed, refused or unknown');
  withBroker(audit, async ({ busway, print }, options: AuditQuery & { all?: boolean }) => {
    const { all, since, until, user, action, destination, outcome } = options;
    for await (const record of busway.audit({
      all,
      since,
      until,
      user,
      action,
      destination,
      outcome,
    })) {
      await print(record, () => auditLine(record));
    }
  });

  const trace = program
    .command('trace')
    .description('say what has happened to a traced message')
    .argument('<id>', 'a message id or a correlation id');
  withBroker(trace, async ({ busway, print }, id: string) => {
    // A correlation id may look like a message id, and a request's is its own.
    const found = new Map<string, TraceRecord>();
    for (const query of /^[0-9a-f]{32}$/.test(id)
      ? [{ id }, { correlationId: id }]
      : [{ correlationId: id }]) {
      const seen = new Map<string, number>();
      for await (const record of busway.trace(query)) {
        const json = JSON.stringify(record);
        seen.set(json, (seen.get(json) ?? 0) + 1);
        found.set(`${json}${seen.get(json)}`, record);
      }
    }
    const records = [...found.values()].sort((a, b) => a.at.localeCompare(b.at));
    await print({ records }, () =>
      records.length > 0
        ? table(records.map(traceRow), ['TIME', 'EVENT', 'WHERE', 'USER', 'MESSAGE', 'NOTES'])
        : 'No records. It was not traced, or they have expired, or you may not browse where it went.\n',
    );
  });
}
