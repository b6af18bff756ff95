import { rightsOf } from '../../access/rights.ts';
import { may } from '../../access/roles.ts';
import type { Caller } from '../../api/values/callers.ts';
import { discardReasons } from '../../api/values/discard-reasons.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { addressOf } from '../../catalog/destination.ts';
import type { Metric } from '../../storage/metrics.ts';
import { metricNames, metricsOf } from '../../storage/metrics.ts';
import type { Gauges } from './metrics-snapshot.ts';
import { metricsSnapshot } from './metrics-snapshot.ts';

const escaped = (text: string) => text.replace(/["\\]/g, '\\$&');

function sample(name: string, labels: object, value: number): string {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
  return `busway_${name}{${pairs.join()}} ${value}\n`;
}

/** Prometheus's text format, for what the caller may browse. */
export async function exposition(broker: Broker, caller: Caller): Promise<string> {
  const all = await metricsSnapshot(broker, async (destination) =>
    may(await rightsOf(broker, caller, destination.bus), 'browser', destination),
  );
  const countOf = (destination: Destination, counter: Metric) =>
    metricsOf(broker).peek(destination.uuid)?.counts[counter] ?? 0;
  async function family(
    name: string,
    type: string,
    samples: (one: Gauges) => [value: number, labels?: object][],
  ): Promise<string> {
    let text = `# TYPE busway_${name} ${type}\n`;
    for (const one of all) {
      await broker.giveWay?.();
      for (const [value, labels] of samples(one))
        text += sample(name, { ...addressOf(one.destination), ...labels }, value);
    }
    return text;
  }
  const families = [
    ...metricNames.map((name) =>
      family(`${name}_total`, 'counter', ({ destination }) => [[countOf(destination, name)]]),
    ),
    family('discarded_total', 'counter', ({ destination }) =>
      discardReasons
        .map((reason): [number, object] => [
          countOf(destination, `discarded:${reason}`),
          { reason },
        ])
        .filter(([value]) => value > 0),
    ),
    family('depth', 'gauge', ({ depth }) => [[depth]]),
    family('oldest_age_seconds', 'gauge', ({ oldestAgeMs }) => [[oldestAgeMs / 1000]]),
  ];
  return (await Promise.all(families)).join('');
}
