import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateKey } from '../../shared/access/keys.ts';
import { embeddedBroker } from '../../shared/adapters/embedded/broker.ts';
import { metricsSnapshot } from '../../shared/admin/inspection/metrics-snapshot.ts';
import { setUp } from '../../shared/admin/settings/setup.ts';
import { SNAPSHOT_EVERY_MINUTES } from '../../shared/api/values/metric-names.ts';
import { DEFAULT_BUS } from '../../shared/api/values/names.ts';
import type { Broker } from '../../shared/broker.ts';
import { openDestination } from '../../shared/catalog/open.ts';
import { HOUR_MS, limits, MINUTE_MS, SECOND_MS } from '../../shared/limits.ts';
import { destinationOperations } from '../../shared/operations/admin/destinations.ts';
import { type Invocation, invoke } from '../../shared/operations/invoke.ts';
import { receiveOperations } from '../../shared/operations/messages/receive.ts';
import { sendOperations } from '../../shared/operations/messages/send.ts';
import { settleOperations } from '../../shared/operations/messages/settle.ts';
import type { Operation } from '../../shared/operations/operation.ts';
import { referenceTo } from '../../shared/storage/due-work.ts';
import { drain } from '../../shared/workers/drains/drain.ts';
import { fanOut as fanOutDrainer } from '../../shared/workers/drains/fan-out.ts';
import { sweep } from '../../shared/workers/sweep/sweep.ts';
import { metered } from './meter.ts';
import { virtualClock } from './virtual-clock.ts';

// Runs the broker's own rules on a scratch database and a virtual clock, and counts what AWS would bill for.

export interface Workload {
  /** Messages a second. */
  rate: number;
  size: number;
  batch: number;
  /** Subscriptions. Zero is a queue. */
  fanOut: number;
  idleConsumers: number;
  destinations: number;
  strict?: boolean;
  keyed?: boolean;
}

const nothing = () => ({
  requests: 0,
  invocations: 0,
  calls: 0,
  waitedMs: 0,
  writeUnits: 0,
  readUnits: 0,
  puts: 0,
  gets: 0,
  events: 0,
  /** Calls to SQS for group tokens, by the name that `--json` prints. */
  turns: 0,
});

export type Usage = ReturnType<typeof nothing>;

const { destination, subscription } = destinationOperations;
const { receive } = receiveOperations;

const ROUNDS = 3;
const caller = { user: '_SYSTEM.cost' };

function instrumented(base: Broker) {
  const [store, catalog] = [metered(base.store), metered(base.catalog)];
  let usage = nothing();
  const tallied = <Port extends object>(
    port: Port,
    figureOf: (method: string) => keyof Usage | undefined,
  ) =>
    new Proxy(port, {
      get:
        (_, method: string) =>
        (...args: unknown[]) => {
          const figure = figureOf(method);
          usage.calls++;
          if (figure) usage[figure]++;
          return (port as Record<string, (...all: unknown[]) => unknown>)[method]?.(...args);
        },
    });
  const broker: Broker = {
    ...base,
    store,
    catalog,
    distributed: true,
    compresses: true,
    graceMs: HOUR_MS,
    blobs: tallied(
      base.blobs,
      (method) => (({ put: 'puts', get: 'gets' }) as const)[method as 'put'],
    ),
    events: tallied(base.events, () => 'events'),
    groupTokens: tallied(base.groupTokens, () => 'turns'),
  };
  return {
    broker,
    note: (figure: keyof Usage, amount = 1) => {
      usage[figure] += amount;
    },
    call<Params, Input, Output>(
      operation: Operation<Params, Input, Output>,
      params: Invocation['params'],
      input: object,
      idempotencyKey?: string,
    ) {
      usage.requests++;
      return invoke(broker, operation, {
        caller,
        params: { bus: DEFAULT_BUS, ...params },
        input,
        idempotencyKey,
      });
    },
    /** What has been used since the last reading, divided by `count`. */
    reading(count: number): Usage {
      const total = usage;
      usage = nothing();
      for (const one of [store.reading(), catalog.reading()])
        for (const name of ['calls', 'writeUnits', 'readUnits'] as const) total[name] += one[name];
      total.invocations += total.requests + total.events;
      return Object.fromEntries(
        Object.entries(total).map(([name, sum]) => [name, sum / count]),
      ) as Usage;
    },
  };
}

type Instruments = ReturnType<typeof instrumented>;

async function perMessage(
  { broker, call, reading }: Instruments,
  { size, batch, fanOut, strict, keyed }: Workload,
) {
  const address = { bus: DEFAULT_BUS, destination: 'workload' };
  const settings = { maintainStrictMessageOrder: strict };
  await call(destination.put, address, { type: fanOut ? 'topicSpace' : 'queue', ...settings });
  const subscriptions = Array.from({ length: fanOut }, (_, index) => ({
    ...address,
    subscription: `s${index}`,
  }));
  for (const one of subscriptions) await call(subscription.put, one, { shared: true });
  // The first round fills the caches.
  for (let round = -1; round < ROUNDS; round++) {
    if (round === 0) reading(1);
    // Hex digits compress to about half, as most JSON does or better.
    const messages = Array.from({ length: batch }, () => ({
      body: randomBytes(size)
        .toString('hex', 0, Math.ceil(size / 2))
        .slice(0, size),
    }));
    await call(sendOperations.send, address, { messages }, keyed ? randomUUID() : undefined);
    if (fanOut)
      await drain(
        broker,
        [fanOutDrainer],
        { type: 'OutboxReady', outbox: referenceTo(await openDestination(broker, address)) },
        () => true,
      );
    for (const source of fanOut ? subscriptions : [address]) {
      for (let left = batch; left > 0; ) {
        const taken = (await call(receive, source, { max: batch, waitMs: SECOND_MS })).messages;
        await call(settleOperations.ack, source, { receipts: taken.map(({ receipt }) => receipt) });
        left -= taken.length;
      }
    }
  }
  return reading(ROUNDS * batch);
}

async function perIdleSecond({ call, note, reading }: Instruments, { strict }: Workload) {
  const address = { destination: 'idle' };
  await call(destination.put, address, { maintainStrictMessageOrder: strict });
  reading(1);
  await call(receive, address, { waitMs: limits.waitMs });
  note('waitedMs', limits.waitMs);
  return reading(limits.waitMs / SECOND_MS);
}

/** The sweep, its hourly full pass, and the metrics snapshot. */
async function perQuietSecond(
  { broker, call, note, reading }: Instruments,
  advance: (ms: number) => void,
  { destinations }: Workload,
) {
  for (let index = 0; index < destinations; index++)
    await call(destination.put, { destination: `q${index}` }, {});
  reading(1);
  const MINUTES = 2 * 60;
  for (let minute = 0; minute < MINUTES; minute++) {
    advance(MINUTE_MS);
    const work = [
      () => sweep(broker, MINUTE_MS),
      ...(minute % SNAPSHOT_EVERY_MINUTES ? [] : [() => metricsSnapshot(broker)]),
    ];
    for (const one of work) await one();
    note('invocations', work.length);
  }
  return reading(MINUTES * 60);
}

export async function measure(
  workload: Workload,
): Promise<Record<'message' | 'idleConsumer' | 'quiet', Usage>> {
  const folder = mkdtempSync(join(tmpdir(), 'busway-cost-'));
  const clock = virtualClock();
  const base = embeddedBroker(folder, clock, { async publish() {} });
  try {
    await setUp(base, generateKey());
    const instruments = instrumented(base);
    return {
      quiet: await perQuietSecond(instruments, clock.advance, workload),
      idleConsumer: await perIdleSecond(instruments, workload),
      message: await perMessage(instruments, workload),
    };
  } finally {
    await base.close();
    rmSync(folder, { recursive: true });
  }
}
