/** Immutable large payloads: S3 on AWS, SQLite embedded. */
export interface Blobs {
  put(id: string, bytes: Uint8Array): Promise<void>;
  /** The bytes from `start` up to, but without, `end`. A store that keeps what was deleted, for a restored table, still gives that. */
  get(id: string, start: number, end: number): Promise<Uint8Array | undefined>;
  delete(id: string): Promise<void>;
}
