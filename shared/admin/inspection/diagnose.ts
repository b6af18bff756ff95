import pLimit from 'p-limit';
import { type Rights, rightsOf } from '../../access/rights.ts';
import { may } from '../../access/roles.ts';
import type { Diagnosis, DiagnosisQuery, Finding } from '../../api/schemas/diagnosis.ts';
import { found, severities } from '../../api/schemas/diagnosis.ts';
import type { Stats } from '../../api/schemas/inspection.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { Address, Destination } from '../../catalog/destination.ts';
import { resolveSubscription } from '../../catalog/destination.ts';
import { openDestination } from '../../catalog/open.ts';
import { quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { compileFilter } from '../../messaging/messages/filter.ts';
import { asStored } from '../../messaging/messages/presenter.ts';
import { showMessage } from '../../messaging/messages/show.ts';
import { subscriptionRecords } from '../../messaging/routing/subscribers.ts';
import { paced } from '../../ports/pace.ts';
import type { StoredMessage } from '../../storage/message.ts';
import {
  exclusiveConsumers,
  failures,
  fullness,
  movedAway,
  PATIENCE_MS,
  seconds,
  stateOfMessages,
} from './backlog.ts';
import { browse } from './browse.ts';
import { failedClauses } from './explain-selector.ts';
import {
  brokenPath,
  closedGates,
  forwardingFaults,
  pushOutage,
  unreachableTarget,
} from './obstacles.ts';
import { statsOf } from './stats.ts';
import { withheldCopies } from './withheld.ts';

const SEARCH_MS = 15 * SECOND_MS;

async function subscribers(
  broker: Broker,
  rights: Rights,
  space: Destination,
  { oldestAgeMs, depth }: Stats,
): Promise<Finding[]> {
  const subscriptions: Destination[] = [];
  for await (const record of subscriptionRecords(broker, space.uuid))
    subscriptions.push(resolveSubscription(space, record, broker.clock.now()));
  const limited = subscriptions.filter(
    ({ settings }) => settings.maxMessages + settings.maxBytes + settings.flowControlBytes > 0,
  );
  const findings = await pLimit(16).map(limited, async (subscription) => {
    const name = may(rights, 'browser', subscription)
      ? `The subscription ${quoted(subscription.name)}`
      : 'A subscription';
    return [...fullness(subscription, await statsOf(broker, subscription))].map(
      ({ code, summary, remedy }) =>
        found(
          code === 'full' ? 'subscriberFull' : code,
          summary.replace('It', () => name),
          remedy,
        ),
    );
  });
  for (const one of subscriptions.filter((subscription) => may(rights, 'browser', subscription)))
    findings.push(
      [...closedGates(one)].filter(
        ({ code }) => code === 'receiveClosed' && space.settings.receiveAllowed,
      ),
    );
  const { channel, topicPolicies } = space.record.settings;
  const hasExits =
    channel ||
    topicPolicies?.length ||
    space.bus.bridges?.some(({ settings }) => settings.source === space.record.name);
  if (subscriptions.length === 0 && !hasExits)
    findings.push([
      found(
        'noSubscriptions',
        'It has no subscription, so publications go nowhere.',
        'Create one. It gets only what is published afterwards.',
      ),
    ]);
  if (depth > 0 && oldestAgeMs >= PATIENCE_MS)
    findings.push([
      found(
        'fanOutLate',
        `${depth} publications wait to be copied, the oldest for ${seconds(oldestAgeMs)}.`,
        "If no engine is stopped, see the broker's log.",
      ),
    ]);
  return findings.flat();
}

async function selection(
  broker: Broker,
  caller: Caller,
  address: Address,
  { selector, id }: DiagnosisQuery,
): Promise<Finding[]> {
  if (selector === undefined && id === undefined) return [];
  compileFilter({ selector });
  const seen: StoredMessage[] = [];
  const show = (message: StoredMessage) => {
    seen.push(message);
    return showMessage(message);
  };
  const deadline = broker.clock.now() + SEARCH_MS;
  let cursor: string | undefined;
  do
    ({ cursor } = await browse(
      broker,
      caller,
      address,
      { ...(id ? { ids: [id] } : { selector }), limit: 1, cursor },
      { ...asStored, show },
    ));
  while (cursor && seen.length === 0 && broker.clock.now() < deadline);
  const [message] = seen;
  if (!message) {
    const scope = cursor ? ' among those searched in time' : '';
    return [
      id
        ? found(
            'notFound',
            `The message ${id} is not here${scope}.`,
            'If it was traced, busway trace says where it went.',
          )
        : found(
            'selectorFails',
            `No message matches the selector${scope}.`,
            'Give the id of one that should, to see which clause fails.',
          ),
    ];
  }
  const failed = (await paced(broker, failedClauses(selector ?? '', message))).slice(0, 20);
  if (failed.length === 0)
    return [
      found(
        'selectorMatches',
        `The message ${message.content.id} is here, and matches.`,
        'The selector is not what keeps it back.',
      ),
    ];
  return failed.map(({ clause, values }) =>
    found(
      'selectorFails',
      `The clause ${clause} is not true of that message${values.length > 0 ? `: ${values.join(', ')}` : ''}.`,
      'Names and texts are case-sensitive. A text never equals a number, and a missing property matches only IS NULL.',
    ),
  );
}

/** Says why messages are not moving. It changes nothing. */
export async function diagnose(
  broker: Broker,
  caller: Caller,
  address: Address,
  query: DiagnosisQuery,
): Promise<Diagnosis> {
  const destination = await openDestination(broker, address);
  const rights = await rightsOf(broker, caller, destination.bus);
  const findings = [
    ...closedGates(destination),
    ...unreachableTarget(broker, destination),
    ...(await forwardingFaults(broker, destination, rights.onBus('admin'))),
  ];
  let consumers: Diagnosis['consumers'] = [];
  const figures = await statsOf(broker, destination);
  if (figures.depth > 0)
    findings.push(...(await pushOutage(broker, destination, rights.onBus('admin'))));
  if (destination.record.type === 'topicSpace')
    findings.push(...(await subscribers(broker, rights, destination, figures)));
  else findings.push(...fullness(destination, figures));
  if (destination.record.type === 'queue' || destination.space) {
    const { messages: front } = await browse(broker, caller, address, { limit: 100 }, asStored);
    const exclusive = await exclusiveConsumers(broker, destination, figures);
    consumers = exclusive.consumers;
    findings.push(...failures(destination, front), ...exclusive.findings);
    const isExplained = findings.some(
      ({ code }) => !['full', 'nearlyFull', 'discarding', 'sendClosed'].includes(code),
    );
    findings.push(
      ...stateOfMessages(destination, figures, front, isExplained),
      ...(await brokenPath(broker, destination)),
      ...(await movedAway(broker, caller, destination, address)),
      ...(await withheldCopies(broker, destination, figures)),
    );
  }
  findings.push(...(await selection(broker, caller, address, query)));
  return {
    findings: findings.sort(
      (a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity),
    ),
    consumers,
  };
}
