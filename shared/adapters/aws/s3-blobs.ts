import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectVersionsCommand,
  PutObjectCommand,
  S3Client,
  type S3ClientConfig,
  type S3ServiceException,
} from '@aws-sdk/client-s3';
import type { Blobs } from '../../ports/blobs.ts';
import { clientConfig, isNamed, rethrow, withinSocketPool } from './sdk.ts';

const isDeleteMarker = (error: unknown) =>
  (error as S3ServiceException).$response?.headers['x-amz-delete-marker'] === 'true';

export class S3Blobs implements Blobs {
  readonly #client: Pick<S3Client, 'send'>;
  readonly #bucket: string;

  constructor(bucket: string, config?: S3ClientConfig) {
    const { requestHandler, ...common } = clientConfig(5000);
    // The request timeout ends with the headers, so a stalled body needs one of its own.
    const client = new S3Client({
      ...common,
      requestHandler: { ...requestHandler, socketTimeout: 5000 },
      ...config,
    });
    this.#client = withinSocketPool(client);
    this.#bucket = bucket;
  }

  async put(id: string, bytes: Uint8Array): Promise<void> {
    await this.#client
      .send(new PutObjectCommand({ ...this.#object(id), Body: bytes }))
      .catch(rethrow);
  }

  async get(id: string, start: number, end: number): Promise<Uint8Array | undefined> {
    const read = async (VersionId?: string) => {
      const Range = `bytes=${start}-${end - 1}`;
      const command = new GetObjectCommand({ ...this.#object(id), Range, VersionId });
      return (await this.#client.send(command)).Body?.transformToByteArray();
    };
    return read()
      .catch(async (error) => {
        if (!isDeleteMarker(error)) throw error;
        // A restored table names payloads that have been deleted since.
        const version = await this.#versionOf(id);
        return version === undefined ? undefined : read(version);
      })
      .catch((error) =>
        isNamed(error, 'NoSuchKey', 'NoSuchVersion') ? undefined : rethrow(error),
      );
  }

  async delete(id: string): Promise<void> {
    await this.#client.send(new DeleteObjectCommand(this.#object(id))).catch(rethrow);
  }

  /** A payload never changes, so any of its versions will do. */
  async #versionOf(id: string): Promise<string | undefined> {
    const { Bucket, Key } = this.#object(id);
    const command = new ListObjectVersionsCommand({ Bucket, Prefix: Key });
    const { Versions = [] } = await this.#client.send(command);
    return Versions.find((version) => version.Key === Key)?.VersionId;
  }

  /** S3 scales by key prefix, and an id starts with the time, so its random part goes first. */
  #object(id: string) {
    return { Bucket: this.#bucket, Key: `${id.slice(-8, -4)}/${id}` };
  }
}
