import * as z from 'zod/mini';
import {
  choice,
  described,
  editable,
  name,
  optional,
  picked,
  text,
} from '../../validation/fields.ts';
import { queueSettings } from './destinations.ts';

const linkTerms = {
  address: described(
    'The URL of a remote Busway. Left out, the bus is in this deployment.',
    text(2048),
  ),
  apiKey: described(
    'A key of the remote Busway. Never shown.',
    z.string().check(z.regex(/^[!-~]{1,1024}$/, { error: 'Expected an API key.' })),
  ),
  remoteBus: described("What the bus is called where it is. Default: the link's name.", name),
  knownAs: described(
    "What that bus calls this one: the name of its link back. Default: this bus's name.",
    name,
  ),
  paused: described('Whether messages are kept here for now.', z.boolean()),
};

/** What a link has of a queue's settings, for the messages that wait on it. */
export const linkInherits = [
  'description',
  'sendAllowed',
  'maxMessages',
  'maxBytes',
  'flowControlBytes',
  'expirationMs',
  'onExpiry',
  'exceptionDestination',
  'propertyControl',
] as const;

const linkSettings = {
  ...linkTerms,
  ...picked(queueSettings, linkInherits),
  propertyControl: described(
    'Which properties cross.',
    choice(['NONE', 'ALL', 'COMPAT', 'MQ_COMPAT']),
  ),
};

export const linkView = z.object({
  name: described('What this bus calls the other.', z.string()),
  ...linkSettings,
  ...z.partial(z.object(picked(linkTerms, ['address', 'apiKey']))).shape,
  queue: described('The destination to browse, count or purge for what waits.', z.string()),
  state: described(
    'It is down from a failed transmission until one succeeds.',
    z.enum(['up', 'down', 'paused']),
  ),
  reason: optional('Why it is down.', z.string()),
});
export const linkEdit = editable(linkSettings, linkView);

export type LinkView = z.output<typeof linkView>;
export type LinkTerms = Pick<LinkView, keyof typeof linkTerms>;
export type LinkSettings = Pick<LinkView, keyof typeof linkSettings>;
