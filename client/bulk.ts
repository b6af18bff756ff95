import { inBulk } from '../shared/api/schemas/bulk.ts';
import type { BulkAnswer, BulkRequest } from '../shared/api/schemas/inspection.ts';
import type { Connection } from './connection.ts';

export type BulkResult = Omit<BulkAnswer, 'cursor'>;

export interface BulkOptions extends Omit<BulkRequest, 'cursor'> {
  /** Called with the totals so far, after each request. */
  onProgress?(progress: BulkResult): void;
}

export const postInBulk = (
  connection: Connection,
  path: string,
  { onProgress, ...request }: BulkOptions,
): Promise<BulkResult> =>
  inBulk((cursor) => connection.call({ method: 'POST', path, body: { ...request, cursor } }), {
    onProgress,
  });
