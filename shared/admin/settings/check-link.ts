import { linkQueueName } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { type BusRecord, readBus } from '../../catalog/buses.ts';
import type { DestinationRecord } from '../../catalog/destination-records.ts';
import { invalid, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';

export async function checkLink(
  broker: Broker,
  bus: BusRecord,
  queueName: string,
  settings: DestinationRecord['settings'],
  before: DestinationRecord['settings'] = {},
): Promise<void> {
  const name = queueName.slice(linkQueueName('').length);
  const { address, remoteBus = name, knownAs = bus.name } = settings;
  if (name === bus.name)
    throw invalid('A link cannot have the name of its own bus. Choose another, and set remoteBus.');
  if (queueName.length > limits.nameLength) {
    throw invalid(
      `A link's name has at most ${limits.nameLength - linkQueueName('').length} characters.`,
    );
  }
  if (knownAs === remoteBus) {
    throw invalid(
      `knownAs: Both buses are called ${quoted(knownAs)}, so replies could not find their way. Give the name of the other's link back.`,
    );
  }
  if (!address) {
    if (settings.apiKey) throw invalid('apiKey: Only a link with an address needs one.');
    if (remoteBus === bus.name || !(await readBus(broker, remoteBus))) {
      throw invalid(
        `remoteBus: This deployment has no other bus named ${quoted(remoteBus)}. For a remote one, give its address.`,
      );
    }
    return;
  }
  const obstacle = broker.outbound.obstacle({ type: 'http', address });
  if (obstacle) throw invalid(`address: ${obstacle}`);
  if (address === before.address) settings.apiKey ??= before.apiKey;
  if (!settings.apiKey) throw invalid('apiKey: A link with a new address needs one.');
}
