import { isUtf8 } from 'node:buffer';
import { unescape as percentDecoded } from 'node:querystring';
import {
  type Arrival,
  bodyFrom,
  fromCloudEvent,
  readEvents,
} from '../../shared/api/events/cloud-events.ts';
import { BUS } from '../../shared/api/values/paths.ts';
import { BrokerError } from '../../shared/errors.ts';
import { importOperations } from '../../shared/operations/messages/import.ts';
import type { Steps } from '../../shared/ports/pace.ts';
import { type Request, route } from '../http/route.ts';

/** Binary mode: the attributes are in `ce-` headers, and the body is the data. */
function fromHeaders(headers: Request['headers'], bytes: Buffer): Arrival {
  const attributes = Object.entries(headers).flatMap(([name, value = '']) =>
    name.startsWith('ce-') ? [[name.slice(3), JSON.stringify(percentDecoded(value))]] : [],
  );
  const datacontenttype = headers['content-type'];
  const { body, bodyBase64 } = bodyFrom(bytes, datacontenttype) as {
    body?: string;
    bodyBase64?: string;
  };
  const { key, message } = fromCloudEvent({
    ...Object.fromEntries(attributes),
    datacontenttype: JSON.stringify(datacontenttype),
  });
  return { key, message: { ...message, body, bodyBase64 } };
}

function* arrivalsIn(headers: Request['headers'], bytes: Buffer): Steps<Arrival[]> {
  if (headers['ce-specversion']) return [fromHeaders(headers, bytes)];
  if (!isUtf8(bytes)) throw new BrokerError('InvalidRequest', 'The body is not UTF-8.');
  return yield* readEvents(bytes.toString().trim());
}

export const importRoute = route(
  'POST',
  `${BUS}/transports/{transport}/events`,
  importOperations.importEvents,
  {
    body: 'bytes',
    *input({ headers }, _, bytes) {
      return { arrivals: yield* arrivalsIn(headers, bytes) };
    },
  },
);
