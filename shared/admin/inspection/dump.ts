import { inTransitForm } from '../../api/message/dump-forms.ts';
import type { DumpQuery } from '../../api/schemas/inspection.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { Address } from '../../catalog/destination.ts';
import { asStored } from '../../messaging/messages/presenter.ts';
import { showMessage } from '../../messaging/messages/show.ts';
import type { StoredMessage } from '../../storage/message.ts';
import { browse } from './browse.ts';

/** As it is stored, whatever the queue's property control. */
function dumped(message: StoredMessage) {
  const { receipt, ...shown } = showMessage(message);
  const replyTo = shown.reverseRoutingPath ? undefined : shown.replyTo;
  return inTransitForm({ ...shown, replyTo, header: message.content.header });
}

export async function dump(broker: Broker, caller: Caller, address: Address, query: DumpQuery) {
  const { messages, cursor } = await browse(broker, caller, address, query, {
    ...asStored,
    show: dumped,
  });
  return { messages: messages.map(({ state, ...message }) => message), cursor };
}
