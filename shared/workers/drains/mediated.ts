import { isDeepStrictEqual } from 'node:util';
import { sizeOf } from '../../api/message/content.ts';
import { withProperties } from '../../api/mq/stored-header.ts';
import { type MediationResult, mediationResult } from '../../api/schemas/mediations.ts';
import { contentFields } from '../../api/schemas/messages.ts';
import { refuseUnfit } from '../../api/values/properties.ts';
import type { Properties } from '../../api/values/property-values.ts';
import { reversePathOf } from '../../api/values/routing-paths.ts';
import { picked } from '../../collections.ts';
import { BrokerError } from '../../errors.ts';
import { limits } from '../../limits.ts';
import type { ExceptionCode } from '../../messaging/failures/exceptions.ts';
import { checkSizes } from '../../messaging/messages/sizes.ts';
import { unpack } from '../../messaging/mq/unpack.ts';
import type { PlainMessage } from '../../messaging/produce/decoder.ts';
import { withUncheckedPath } from '../../messaging/replies/record-requests.ts';
import { atOnce } from '../../ports/pace.ts';
import { edited, type StoredMessage } from '../../storage/message.ts';
import { parse } from '../../validation/parse.ts';
import type { Waiting } from './forward-batch.ts';

/** A message on its way down a list of handlers. `message` stays the original. */
export interface Mediated extends Waiting {
  current: StoredMessage;
  context: Properties;
  sends: NonNullable<MediationResult['send']>;
  /** Once it has one, no further handler sees it. */
  end?: 'discarded' | { code: ExceptionCode; cause: string };
}

export const faultIn = (code: ExceptionCode, error: unknown) => ({
  code,
  cause: (error as Error).message.slice(0, limits.headerLength).toWellFormed(),
});

/** Keeps to the limits that a producer has. */
export function revise(item: Mediated, work: () => StoredMessage): void {
  try {
    const revised = work();
    checkSizes([revised.content, ...item.sends.map(({ message }) => message)]);
    refuseUnfit(revised.content.properties);
    const { content } = item.current;
    item.current = content.header
      ? edited(revised, withProperties(content, revised.content.properties ?? {}))
      : revised;
  } catch (error) {
    if (!(error instanceof BrokerError)) throw error;
    item.end = faultIn('MediationMalformed', error);
  }
}

export function applyResult(
  item: Mediated,
  bus: string,
  now: number,
  given: unknown,
): StoredMessage {
  const {
    message,
    discard,
    error,
    context,
    send = [],
  } = parse(mediationResult, given, 'The result');
  const { current } = item;
  if (error !== undefined) item.end = faultIn('MediationFailed', { message: error });
  else if (discard) item.end = 'discarded';
  item.context = context ?? item.context;
  const messages = atOnce(
    unpack(
      send.map((one) => one.message),
      bus,
      now,
    ),
  );
  item.sends.push(
    ...send.map((one, index) => ({ ...one, message: messages[index] as PlainMessage })),
  );
  if (!message) return current;
  const content = { ...picked(current.content, KEPT), ...picked(message, CHANGEABLE) };
  const revised = {
    ...current,
    content,
    size: sizeOf(content),
    priority: message.priority ?? current.priority,
  };
  const isSameWayBack = isDeepStrictEqual(reversePathOf(content), reversePathOf(current.content));
  return isSameWayBack ? revised : withUncheckedPath(revised);
}

const KEPT = ['id', 'retain', 'retained', 'exception', 'authority', 'transit', 'header'] as const;

const CHANGEABLE = Object.keys(contentFields) as (keyof typeof contentFields)[];
