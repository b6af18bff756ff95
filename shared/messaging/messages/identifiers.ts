import type { Lookup, Value } from '../../api/selectors/evaluate.ts';
import { userOf } from '../../api/values/callers.ts';
import { valueOfProperty } from '../../api/values/property-values.ts';
import { isPersistent } from '../../api/values/reliability.ts';
import type { StoredMessage } from '../../storage/message.ts';

const headers = new Map<string, (message: StoredMessage) => Value>([
  ['JMSCorrelationID', ({ content }) => content.correlationId],
  ['JMSDeliveryMode', (m) => (isPersistent(m.reliability) ? 'PERSISTENT' : 'NON_PERSISTENT')],
  ['JMSMessageID', ({ content }) => content.id],
  ['JMSPriority', ({ priority }) => BigInt(priority)],
  ['JMSTimestamp', ({ sentAt }) => BigInt(sentAt)],
  ['JMSType', ({ content }) => content.type],
  ['JMSXDeliveryCount', ({ failures }) => BigInt(failures + 1)],
  ['JMSXGroupID', ({ content }) => content.groupId],
  ['JMSXUserID', ({ sender }) => userOf(sender)],
  ['JMS_IBM_ExceptionReason', ({ content: { exception: e } }) => e && BigInt(e.reason)],
  ['JMS_IBM_ExceptionMessage', ({ content }) => content.exception?.detail],
  ['JMS_IBM_ExceptionTimestamp', ({ content: { exception: e } }) => e && BigInt(Date.parse(e.at))],
  ['JMS_IBM_ExceptionProblemDestination', ({ content }) => content.exception?.destination],
  ['JMS_Busway_ExceptionProblemBus', ({ content }) => content.exception?.bus],
  ['JMS_IBM_ExceptionProblemSubscription', ({ content }) => content.exception?.subscription],
]);

/** What the names in a selector mean for one message. */
export function lookupIn(message: StoredMessage): Lookup {
  const { properties = {} } = message.content;
  return (name) => {
    const header = headers.get(name)?.(message);
    // JMS keeps these names for headers; those that start JMSX or JMS_ are properties.
    if (header !== undefined || /^JMS(?![X_])/.test(name)) return header;
    const property = Object.hasOwn(properties, name) ? properties[name] : undefined;
    return property === undefined ? undefined : valueOfProperty(property);
  };
}
