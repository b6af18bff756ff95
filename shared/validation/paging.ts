import * as z from 'zod/mini';
import { fromQuery, integer, optional, text } from './fields.ts';

export const paging = {
  limit: optional('The most to return. Default 100.', fromQuery(integer(1, 1000))),
  cursor: optional('Where the previous page ended.', text(2048)),
};

export const nextPage = optional('Present while there is more.', z.string());

export interface Paging {
  limit?: number;
  cursor?: string;
}

export const DEFAULT_PAGE_SIZE = 100;

export const journalCursor = optional(
  'Where the previous page ended.',
  z.string().check(z.regex(/^[0-9a-f]{32}$/, { error: 'Expected the cursor of the last answer.' })),
);
