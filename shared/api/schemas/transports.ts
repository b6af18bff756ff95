import * as z from 'zod/mini';
import { choice, described, editable, optional, text, topicText } from '../../validation/fields.ts';

const transportSettings = {
  type: described('What is at the other end.', choice(['http', 'lambda', 'sqs', 'eventBridge'])),
  address: optional(
    'Where to deliver: a URL, or an ARN. Left out, the transport only imports.',
    text(2048),
  ),
  topic: optional('The topic of an imported message that names none.', topicText),
  secret: optional(
    'Signs HTTP requests. Made if left out, and shown only when the transport is created.',
    z.string().check(
      z.regex(/^whsec_[A-Za-z0-9+/]{32,88}={0,2}$/, {
        error: 'Expected "whsec_" and 24 to 64 bytes in base64.',
      }),
    ),
  ),
};

export const transportView = z.object({ name: z.string(), ...transportSettings });
export const transportEdit = editable(transportSettings, transportView);

export const importAnswer = z.object({
  imported: described('How many events the request held.', z.int()),
});

export type TransportView = z.output<typeof transportView>;
export type TransportSettings = Omit<TransportView, 'name'>;
