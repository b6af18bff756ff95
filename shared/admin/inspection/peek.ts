import type { BrowsedMessage, BrowseQuery } from '../../api/schemas/inspection.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { Address } from '../../catalog/destination.ts';
import { openDestination } from '../../catalog/open.ts';
import { BrokerError, quoted, stillSearching } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { asStored } from '../../messaging/messages/presenter.ts';
import { browse } from './browse.ts';

/** What receives would find now, in their order and as it is stored. */
export async function peek(
  broker: Broker,
  caller: Caller,
  address: Address,
  { limit, ...criteria }: BrowseQuery & { limit: number; ids?: string[] },
): Promise<BrowsedMessage[]> {
  const { name, settings } = await openDestination(broker, address);
  if (!settings.receiveAllowed)
    throw new BrokerError('ReceiveNotAllowed', `${quoted(name)} does not deliver messages now.`);
  const deadline = broker.clock.now() + limits.waitMs;
  const found: BrowsedMessage[] = [];
  let cursor: string | undefined;
  do {
    if (broker.clock.now() > deadline) throw stillSearching();
    const query = { ...criteria, limit: cursor ? limits.batchMessages : limit, cursor };
    const page = await browse(broker, caller, address, query, asStored);
    found.push(...page.messages.filter(({ state }) => state === 'waiting'));
    cursor = page.cursor;
  } while (cursor && found.length < limit);
  return found.slice(0, limit);
}
