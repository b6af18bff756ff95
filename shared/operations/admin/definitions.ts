import * as z from 'zod/mini';
import { countRetained, listItems } from '../../admin/definitions/stored.ts';
import { kinds } from '../../api/definitions/items.ts';
import { described, fields, name, optional } from '../../validation/fields.ts';
import { nextPage, paging } from '../../validation/paging.ts';
import { ON_A_BUS, operation } from '../operation.ts';

const item = z.object({
  kind: z.enum(kinds),
  bus: z.optional(z.string()),
  topicSpace: z.optional(z.string()),
  name: z.string(),
  uuid: z.optional(z.string()),
  settings: described(
    'Only its own: nothing inherited, and no default.',
    z.record(z.string(), z.unknown()),
  ),
  secretDigest: optional('Changes with its secret, which is left out.', z.string()),
  isOwned: optional('An application has made this subscription.', z.boolean()),
});

export const definitionOperations = {
  listDefinitions: operation({
    name: 'listDefinitions',
    summary: 'List what has been configured on a bus, as a definitions file has it',
    params: ON_A_BUS,
    access: 'admin',
    input: fields({ topicSpace: optional('List its subscriptions instead.', name), ...paging }),
    output: z.object({ items: z.array(item), cursor: nextPage }),
    audit: false,
    run: ({ broker, params, input }) => listItems(broker, params.bus, input),
  }),
  countRetained: operation({
    name: 'countRetained',
    summary: 'Count the retained publications that would go with a topic space',
    params: ON_A_BUS,
    access: 'admin',
    input: fields({ topicSpace: described('Its name.', name), cursor: paging.cursor }),
    output: z.object({
      count: described('Add these up while there is a cursor.', z.int()),
      cursor: nextPage,
    }),
    audit: false,
    run: ({ broker, params, input }) => countRetained(broker, params.bus, input),
  }),
};
