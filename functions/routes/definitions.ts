import * as z from 'zod/mini';
import { countRetained, listItems } from '../../shared/admin/definitions/stored.ts';
import { kinds } from '../../shared/api/definitions/items.ts';
import {
  described,
  fields,
  name,
  nextPage,
  optional,
  paging,
} from '../../shared/validation/fields.ts';
import { BUS, route } from '../http/route.ts';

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

export const definitionRoutes = [
  route({
    method: 'GET',
    path: `${BUS}/definitions`,
    operationId: 'listDefinitions',
    access: 'admin',
    summary: 'List what has been configured on a bus, as a definitions file has it',
    query: fields({ topicSpace: optional('List its subscriptions instead.', name), ...paging }),
    answer: z.object({ items: z.array(item), cursor: nextPage }),
    handle: async ({ broker, params, query }) => ({
      answer: await listItems(broker, params.bus, query),
    }),
  }),
  route({
    method: 'GET',
    path: `${BUS}/definitions/retained`,
    operationId: 'countRetained',
    access: 'admin',
    summary: 'Count the retained publications that would go with a topic space',
    query: fields({ topicSpace: described('Its name.', name), cursor: paging.cursor }),
    answer: z.object({
      count: described('Add these up while there is a cursor.', z.int()),
      cursor: nextPage,
    }),
    handle: async ({ broker, params, query }) => ({
      answer: await countRetained(broker, params.bus, query),
    }),
  }),
];
