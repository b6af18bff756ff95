import { inBulk } from '../../shared/api/schemas/bulk.ts';
import type { BulkAnswer, BulkRequest } from '../../shared/api/schemas/inspection.ts';
import type { Connection } from './connection.ts';

export type BulkResult = Omit<BulkAnswer, 'cursor'>;

export interface BulkOptions extends Omit<BulkRequest, 'cursor'> {
  /** Called with the totals so far, after each request. */
  onProgress?(progress: BulkResult): void;
  /** Ends it after the request that is under way, with the totals so far. */
  signal?: AbortSignal;
}

/** Purges or redrives the messages at `path`, in as many requests as that takes. */
export const postInBulk = (
  connection: Connection,
  path: string,
  verb: 'purge' | 'redrive',
  { onProgress, signal, ...request }: BulkOptions,
): Promise<BulkResult> =>
  inBulk(
    (cursor) =>
      connection.call({ method: 'POST', path: `${path}/${verb}`, body: { ...request, cursor } }),
    {
      onProgress,
      signal,
    },
  );
