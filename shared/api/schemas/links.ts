import * as z from 'zod/mini';
import { picked } from '../../collections.ts';
import { described, editable, optional } from '../../validation/fields.ts';
import { schemasOf } from '../settings/descriptor.ts';
import { fieldTypes } from '../settings/field-types.ts';
import { linkTerms as linkDescriptors, linkVariants } from '../settings/link.ts';
import { linkInherits } from '../settings/queue.ts';
import { queueSettings } from './destinations.ts';

const linkTerms = schemasOf(linkDescriptors, fieldTypes);

const linkSettings = {
  ...linkTerms,
  ...picked(queueSettings, linkInherits),
  ...schemasOf(linkVariants, fieldTypes),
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
