import { checkName } from '../../../shared/admin/settings/check-settings.ts';
import type { SubscriptionDefinition } from '../../../shared/api/schemas/definitions.ts';
import { queueSettings, subscriptionView } from '../../../shared/api/schemas/destinations.ts';
import { parseSelector } from '../../../shared/api/selectors/parse.ts';
import { DEFAULT_TOPIC_SPACE } from '../../../shared/api/values/names.ts';
import { parseTopicPattern } from '../../../shared/api/values/topic-syntax.ts';
import { quoted } from '../../../shared/errors.ts';
import { nameMap } from '../../common/session.ts';
import { Refusal } from '../script/values.ts';
import type { Call, Command } from './call.ts';
import { valid, validName, wholeOf } from './call.ts';
import type { Cell, Located } from './cell.ts';
import { topicSpaceNamed } from './roles.ts';

/** Without `-busName`, an application reached the destination on whichever bus it connected to. */
function busOfDestination(call: Call, cell: Cell, name: string): string {
  const { definitions, bus } = cell.session;
  const firstThatHasIt = () =>
    [bus, ...Object.keys(definitions.buses ?? {})].find((one) => cell.find(one, name));
  return cell.requireBus(call, call.get('busName') ?? firstThatHasIt() ?? bus);
}

/** Applications know a JMS destination by its JNDI name, so that becomes an alias. */
function addAlias(call: Call, cell: Cell, { bus, name: target }: Located): string {
  const name = call.need('jndiName');
  const before = cell.find(bus, name);
  if (name === target) {
    call.say('kept', undefined, 'The destination has that name itself.');
    return name;
  }
  if (before && before.target !== target)
    throw new Refusal(`-jndiName: The destination ${quoted(name)} exists already.`);
  const alias = before ?? cell.add(bus, name, 'alias').destination;
  alias.target = target;
  call.say('approximated', undefined, `It is the alias ${quoted(name)}.`);
  call.with('description', (text) => {
    alias.description = valid(queueSettings.description, text);
    return undefined;
  });
  call.with('priority', (text) => {
    if (text) alias.defaultPriority = valid(queueSettings.defaultPriority, wholeOf(text));
    return text
      ? ['approximated', "It is the alias's defaultPriority, so a sender's own priority wins."]
      : undefined;
  });
  call.with('deliveryMode', (text) => {
    if (/^(application|)$/i.test(text)) return undefined;
    if (!/^(non)?persistent$/i.test(text))
      throw new Refusal('Expected Application, NonPersistent or Persistent.');
    const isPersistent = /^p/i.test(text);
    alias.reliability = isPersistent ? 'RELIABLE_PERSISTENT' : 'EXPRESS_NONPERSISTENT';
    alias.overrideOfQOSByProducerAllowed = false;
    const note = `Every message through the alias is ${alias.reliability}`;
    return isPersistent
      ? ['kept', `${note}.`]
      : ['risk', `${note}, and is lost when its engine is stopped.`];
  });
  return name;
}

const SHARED = ['jndiName', 'busName', 'description', 'priority', 'deliveryMode'];

const ofClients: Command['others'] = [
  [/^name$/i, 'notApplicable', 'Only the JNDI name is used.'],
  [
    /^timeToLive$/i,
    'notApplicable',
    'An alias has none. Give it when sending, or set expirationMs on the destination.',
  ],
  [/^readAhead$/i, 'notApplicable', 'A consumer says how many messages it takes.'],
  [
    /^(scopeToLocalQP|producerBind|producerPreferLocal|gatherMessages)$/i,
    'notApplicable',
    'Each request chooses its points, with engine, producer and queuePoint.',
  ],
];

function subscribe(call: Call, cell: Cell, space: Located, topic: string | undefined): void {
  const [client, own] = [call.get('clientId'), call.need('subscriptionName')];
  const name = validName(client ? `${client}##${own}` : own);
  checkName(name);
  const selector = call.get('messageSelector');
  parseSelector(selector ?? '');
  parseTopicPattern(
    space.destination.topicSyntax ?? 'sib',
    valid(subscriptionView.shape.topic, topic),
  );
  const subscription: SubscriptionDefinition = {
    ...(topic && { topic }),
    ...(selector && { selector }),
    shared: true,
  };
  call.with('shareDurableSubscriptions', (text) => {
    if (!/^(incluster|alwaysshared|nevershared)$/i.test(text))
      throw new Refusal('Expected InCluster, AlwaysShared or NeverShared.');
    subscription.shared = !/^never/i.test(text);
    return /^in/i.test(text)
      ? ['approximated', 'Any consumer with the role may share it.']
      : undefined;
  });
  space.destination.subscriptions ??= nameMap();
  const { subscriptions } = space.destination;
  subscriptions[name] = { ...subscriptions[name], ...subscription };
  call.say('kept', undefined, `It is the subscription ${quoted(name)} of ${quoted(space.name)}.`);
  cell.requireBus(call, call.get('busName') ?? space.bus);
}

export const jmsCommands: Record<string, Command> = {
  createSIBJMSQueue: {
    summary: 'Makes the JNDI name an alias of the queue.',
    parameters: [...SHARED, 'queueName'],
    others: ofClients,
    phase: 1,
    carryOut(call, cell) {
      const name = call.need('queueName');
      addAlias(call, cell, cell.require(call, busOfDestination(call, cell, name), name, 'queue'));
      return undefined;
    },
  },
  createSIBJMSTopic: {
    summary: 'Makes the JNDI name an alias of the topic space.',
    parameters: [...SHARED, 'topicSpace', 'topicName'],
    others: ofClients,
    phase: 1,
    carryOut(call, cell) {
      const [name, topic] = [call.get('topicSpace') ?? DEFAULT_TOPIC_SPACE, call.get('topicName')];
      const space = topicSpaceNamed(call, cell, busOfDestination(call, cell, name), name);
      cell.jmsTopics.set(addAlias(call, cell, space), { space, topic });
      if (topic)
        call.say(
          'approximated',
          'topicName',
          'Activation specifications subscribe to it. A publisher must name the topic itself.',
        );
      return undefined;
    },
  },
  createSIBJMSActivationSpec: {
    summary: 'Creates the durable subscription of a message-driven bean.',
    parameters: [
      'busName',
      'destinationJndiName',
      'destinationType',
      'messageSelector',
      'subscriptionDurability',
      'subscriptionName',
      'clientId',
      'shareDurableSubscriptions',
    ],
    others: [[/./, 'notApplicable', 'It concerns the consumer, which says this in its own code.']],
    phase: 2,
    carryOut(call, cell) {
      const isDurable = /^durable$/i.test(call.get('subscriptionDurability') ?? '');
      if (!isDurable || /queue$/i.test(call.get('destinationType') ?? ''))
        return void call.dismiss(
          'The broker keeps nothing for it. Give the selector and the concurrency to the consumer.',
        );
      const name = call.need('destinationJndiName');
      const found = cell.jmsTopics.get(name);
      if (!found)
        throw new Refusal(
          `No createSIBJMSTopic here makes ${quoted(name)}, so its topic is not known.`,
        );
      subscribe(call, cell, found.space, found.topic);
      return undefined;
    },
  },
};
