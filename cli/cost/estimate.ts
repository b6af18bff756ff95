import type { Usage, Workload } from './measure.ts';
import { measure } from './measure.ts';
import { MONTH_SECONDS, PRICES_AS_OF, prices } from './prices.ts';

/** Assumed, since nothing has been timed on AWS: an invocation's own work, and each call that it waits for. */
export const ASSUMED_MS = { invocation: 5, call: 5 };
const MEMORY_GB = 0.5;

/** Send, receive and settle each read their settings once a second while they are busy. */
const BUSY_FUNCTIONS = 3;
const SETTINGS_READS = 3;

/** The sweep reads its eight lists at once, and the metrics snapshot sixteen queues. */
const SIDE_BY_SIDE = 8;

/** What the construct adds. Each reason for a discard is one more metric, in the hours that it occurs. */
export const ALARMS = 14;
const METRICS = 11;

const KIB = 1024;

function priced(
  {
    requests,
    invocations,
    calls,
    waitedMs,
    writeUnits,
    readUnits,
    puts,
    gets,
    events,
    turns,
  }: Usage,
  extraRequests = 0,
) {
  const ms = waitedMs || invocations * ASSUMED_MS.invocation + calls * ASSUMED_MS.call;
  return {
    'API Gateway': (requests + extraRequests) * prices.apiRequest,
    Lambda: invocations * prices.lambdaRequest + (ms / 1000) * MEMORY_GB * prices.lambdaGbSecond,
    DynamoDB: writeUnits * prices.writeUnit + readUnits * prices.readUnit,
    'S3, SQS and EventBridge':
      puts * prices.s3Put +
      gets * prices.s3Get +
      turns * prices.sqsFifoRequest +
      events * prices.event,
  };
}

const sum = (parts: Record<string, number>) =>
  Object.values(parts).reduce((total, part) => total + part, 0);

/** Batches of at most ten and 1 MiB, billed for each 64 KiB. Fan-out goes through SNS. Undefined if a message is too large. */
function sqsPerMessage({ size, batch, fanOut, strict }: Workload): number | undefined {
  const largest = (fanOut ? 256 : 1024) * KIB;
  if (size > largest) return undefined;
  const together = Math.min(batch, 10, Math.floor(largest / size));
  const units = Math.ceil((together * size) / (64 * KIB));
  const request = strict ? prices.sqsFifoRequest : prices.sqsRequest;
  // SNS delivers each copy by a send of its own, which is billed to the queue.
  const sending = fanOut
    ? units * prices.snsPublish + fanOut * together * Math.ceil(size / (64 * KIB)) * request
    : units * request;
  return (sending + Math.max(1, fanOut) * (units + 1) * request) / together;
}

/** Dollars a month, and for each message. */
interface Tariff {
  fixed: number;
  each: number;
}

/** At which rates Busway costs less than a peer. */
function cheaperAt(busway: Tariff, peer: Tariff) {
  const [fixed, each] = [busway.fixed - peer.fixed, busway.each - peer.each];
  if (fixed * each >= 0)
    return { cheaper: fixed + each < 0 ? ('always' as const) : ('never' as const) };
  return {
    cheaper: each > 0 ? ('below' as const) : ('above' as const),
    rate: -fixed / each / MONTH_SECONDS,
  };
}

/** Dollars a month. */
export async function estimate(workload: Workload) {
  const { rate, size, batch, fanOut, idleConsumers, strict } = workload;
  const usage = await measure(workload);
  const messages = rate * MONTH_SECONDS;
  // API Gateway bills a request for each 512 KiB.
  const perMessage = priced(
    usage.message,
    (Math.floor((size * batch) / (512 * KIB)) * (1 + Math.max(1, fanOut))) / batch,
  );
  const standing = {
    'Idle consumers': idleConsumers * sum(priced(usage.idleConsumer)) * MONTH_SECONDS,
    'Reading settings':
      BUSY_FUNCTIONS * Math.min(1, rate / batch) * SETTINGS_READS * prices.readUnit * MONTH_SECONDS,
    'Background work':
      sum(priced({ ...usage.quiet, calls: usage.quiet.calls / SIDE_BY_SIDE })) * MONTH_SECONDS,
    "The first key's secret": prices.secretMonth,
  };
  const busway = { fixed: sum(standing), each: sum(perMessage) };
  const sqs = sqsPerMessage(workload);
  const emptyPolls = (idleConsumers * MONTH_SECONDS) / 20;
  const peers: Record<string, Tariff> = {
    ...(sqs !== undefined && {
      [`SQS${strict ? ' FIFO' : ''}${fanOut ? ' with SNS' : ''}`]: {
        fixed: emptyPolls * (strict ? prices.sqsFifoRequest : prices.sqsRequest),
        each: sqs,
      },
    }),
    'Amazon MQ, ActiveMQ pair': { fixed: prices.activeMqMonth, each: 0 },
    'Amazon MQ, RabbitMQ cluster': { fixed: prices.rabbitMqMonth, each: 0 },
  };
  const monthly = ({ fixed, each }: Tariff) => fixed + each * messages;
  return {
    pricesAsOf: PRICES_AS_OF,
    messages,
    usage: usage.message,
    parts: {
      ...Object.fromEntries(
        Object.entries(perMessage).map(([name, each]) => [name, each * messages]),
      ),
      ...standing,
    },
    monthly: monthly(busway),
    perMillion: busway.each * 1e6,
    monitoring: prices.dashboardMonth + ALARMS * prices.alarmMonth + METRICS * prices.metricMonth,
    peers: Object.entries(peers).map(([name, peer]) => ({
      name,
      monthly: monthly(peer),
      perMillion: peer.each * 1e6,
      ...cheaperAt(busway, peer),
    })),
  };
}
