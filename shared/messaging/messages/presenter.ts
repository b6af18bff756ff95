import type { ReceivedMessage, ReceiveRequest } from '../../api/schemas/delivery.ts';
import type { Destination } from '../../catalog/destination.ts';
import type { StoredMessage } from '../../storage/message.ts';
import { showMessage } from './show.ts';

/** Turns a stored message into what a consumer gets. */
export interface Presenter {
  show(message: StoredMessage, receipt?: string): ReceivedMessage;
  /** How many times its size a message may take in the answer. */
  overhead: number;
}

/** Asked at each attempt of a long poll, since settings may change meanwhile. It throws for a bad request. */
export type PresenterFor = (destination: Destination, request: ReceiveRequest) => Presenter;

export const asStored: Presenter = { show: showMessage, overhead: 2 };
