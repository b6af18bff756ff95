import type { HeaderInit } from '../../api/mq/headers.ts';
import { encodeHeaders, formatOf, versionOf } from '../../api/mq/headers.ts';
import { fromJmsFields } from '../../api/mq/jms-fields.ts';
import { isJmsProperty, takeProperties, toFolders } from '../../api/mq/property-folders.ts';
import { isPublishHeader } from '../../api/mq/publish-properties.ts';
import { allowedBy, bodyFormatOf, inFront, storedHeaders } from '../../api/mq/stored-header.ts';
import type { ReceivedMessage } from '../../api/schemas/delivery.ts';
import type { Presentation, PropertyControl } from '../../api/schemas/mq.ts';
import { bytesOfBody } from '../../api/values/body.ts';
import type { Properties } from '../../api/values/property-values.ts';
import { isPersistent } from '../../api/values/reliability.ts';
import { reversePathOf } from '../../api/values/routing-paths.ts';
import type { Destination } from '../../catalog/destination.ts';
import { picked } from '../../collections.ts';
import { BrokerError } from '../../errors.ts';
import type { StoredMessage } from '../../storage/message.ts';
import type { Presenter } from '../messages/presenter.ts';
import { asStored } from '../messages/presenter.ts';
import { showMessage } from '../messages/show.ts';

// What a consumer gets of a message's properties. The stored message never changes.

/** In the `properties` field, or else in a header as far as this control allows. */
type Delivery = 'handle' | PropertyControl;

function deliveryFor(
  control: PropertyControl,
  { propertyMode = 'asQueue', messageHandle = true }: Presentation,
): Delivery {
  if (propertyMode === 'inHandle' && !messageHandle) {
    throw new BrokerError(
      'InvalidRequest',
      'propertyMode: inHandle needs a message handle, and this request has none.',
    );
  }
  if (propertyMode !== 'asQueue')
    return (
      { inHandle: 'handle', forceRfh2: 'ALL', none: 'NONE', compatibility: 'MQ_COMPAT' } as const
    )[propertyMode];
  if (control === 'FORCE') return 'ALL';
  if (messageHandle) return 'handle';
  return control === 'V6COMPAT' ? 'MQ_COMPAT' : control;
}

/** JMS folders come with the fields that belong there, so that a JMS application finds what it expects. */
function foldersFor(
  { content, priority, reliability, sentAt, expiresAt }: StoredMessage,
  properties: Properties,
): string[] {
  if (!Object.keys(properties).some(isJmsProperty)) return toFolders(properties);
  const back = reversePathOf(content);
  const fields = {
    ...picked(content, ['type', 'correlationId', 'groupId']),
    replyTo: back?.length === 1 ? back[0] : undefined,
  };
  return toFolders({
    'mcd.Msd': content.body === undefined ? 'jms_bytes' : 'jms_text',
    'jms.Tms': String(sentAt),
    ...properties,
    ...fromJmsFields({
      ...fields,
      priority,
      expiresAt: expiresAt || undefined,
      persistent: isPersistent(reliability),
    }),
  });
}

function arrange(
  message: StoredMessage,
  delivery: Delivery,
  isVerbatim: boolean,
): { properties: Properties; header?: Buffer } {
  const { content } = message;
  const { properties: all = {}, header } = content;
  const headers = header ? storedHeaders(header) : [];
  const { properties: inHeader, rest } = takeProperties(headers);
  const keepsHeader = header !== undefined && isVerbatim;
  const free = keepsHeader
    ? picked(
        all,
        Object.keys(all).filter(
          (name) => JSON.stringify(inHeader[name]) !== JSON.stringify(all[name]),
        ),
      )
    : all;
  const folders = delivery === 'handle' ? [] : foldersFor(message, allowedBy(delivery, free));
  const properties = delivery === 'handle' ? free : {};
  if (keepsHeader)
    return {
      properties,
      header: Buffer.from(folders.length > 0 ? inFront({ folders }, content) : header, 'base64'),
    };
  // A new MQRFH2 goes behind any MQRFH, and shares one that is left.
  const last = rest.at(-1);
  const chain: HeaderInit[] =
    last?.version === 2
      ? rest.with(-1, { ...last, folders: [...folders, ...last.folders] })
      : [...rest, ...(folders.length > 0 ? [{ folders }] : [])];
  const { encoding, ccsid } = headers.at(-1) ?? {};
  const described = { encoding, ccsid, format: bodyFormatOf(content) };
  return {
    properties,
    header:
      chain.length > 0 ? encodeHeaders(chain.map((one) => ({ ...one, ...described }))) : undefined,
  };
}

export function mqPresenter(
  { settings: { propertyControl } }: Destination,
  presentation: Presentation,
): Presenter {
  const delivery = deliveryFor(propertyControl, presentation);
  const isVerbatim = propertyControl === 'V6COMPAT';
  // Under V6COMPAT a consumer that says nothing gets its sender's header, and no other.
  const isSilent =
    isVerbatim && (presentation.propertyMode ?? 'asQueue') === 'asQueue' && delivery !== 'handle';
  function show(message: StoredMessage, receipt?: string): ReceivedMessage {
    const shown = showMessage(message, receipt);
    const { content } = message;
    if (delivery === 'handle' && !content.header) return shown;
    const { properties, header } = arrange(
      message,
      isSilent && content.header && !isPublishHeader(storedHeaders(content.header))
        ? 'NONE'
        : delivery,
      isVerbatim,
    );
    if (!header) return { ...shown, properties };
    const body = bytesOfBody(content);
    const format = formatOf({ version: versionOf(header) });
    return {
      ...shown,
      properties,
      format,
      body: undefined,
      bodyBase64: Buffer.concat([header, body]).toString('base64'),
    };
  }
  // Tags and escapes, and then base64.
  return { show, overhead: delivery === 'handle' ? asStored.overhead : 20 };
}
