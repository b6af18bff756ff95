import { randomUUID } from 'node:crypto';
import {
  ChangeMessageVisibilityCommand,
  CreateQueueCommand,
  DeleteMessageCommand,
  DeleteQueueCommand,
  paginateListQueues,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
  type SQSClientConfig,
} from '@aws-sdk/client-sqs';
import { DAY_MS, HOUR_MS, SECOND_MS } from '../../limits.ts';
import type { GroupToken, GroupTokens } from '../../ports/group-tokens.ts';
import { clientConfig, isNamed, rethrow } from './sdk.ts';

/** SQS refuses to hide a message for more than 12 hours from its receipt. Early is harmless. */
const hideSeconds = (ms: number) => Math.ceil(Math.min(ms, HOUR_MS) / SECOND_MS);

export class SqsGroupTokens implements GroupTokens {
  readonly #client: SQSClient;
  readonly #urlPrefix: string;
  readonly #namePrefix: string;
  readonly #keyArn?: string;

  /** `urlPrefix` is a queue URL up to the part of the name that differs between queues. */
  constructor(urlPrefix: string, config?: SQSClientConfig, keyArn?: string) {
    this.#keyArn = keyArn;
    this.#client = new SQSClient({
      ...clientConfig(4000),
      useQueueUrlAsEndpoint: false,
      ...config,
    });
    this.#urlPrefix = urlPrefix;
    this.#namePrefix = urlPrefix.slice(urlPrefix.lastIndexOf('/') + 1);
  }

  async create(queue: string): Promise<void> {
    const Attributes = {
      FifoQueue: 'true',
      DeduplicationScope: 'messageGroup',
      FifoThroughputLimit: 'perMessageGroupId',
      MessageRetentionPeriod: String((14 * DAY_MS) / SECOND_MS),
      ...(this.#keyArn ? { KmsMasterKeyId: this.#keyArn } : { SqsManagedSseEnabled: 'true' }),
    };
    const QueueName = `${this.#namePrefix}${queue}.fifo`;
    await this.#client.send(new CreateQueueCommand({ QueueName, Attributes })).catch((error) => {
      // It was made under another key. It holds no message's contents, and works as it is.
      if (!isNamed(error, 'QueueNameExists')) rethrow(error);
    });
  }

  destroy(queue: string): Promise<void> {
    return this.#deleteQueue(this.#url(queue));
  }

  /** For the deletion of a stack, which queues made at run time would otherwise outlive. */
  async destroyAll(): Promise<void> {
    const pages = paginateListQueues(
      { client: this.#client, pageSize: 1000 },
      { QueueNamePrefix: this.#namePrefix },
    );
    for await (const { QueueUrls = [] } of pages) {
      for (const url of QueueUrls) await this.#deleteQueue(url);
    }
  }

  async offer(queue: string, group: string, note: string): Promise<void> {
    const command = new SendMessageCommand({
      QueueUrl: this.#url(queue),
      MessageGroupId: group,
      // A token may be offered again for the same message, and SQS drops a repeated id without a word.
      MessageDeduplicationId: randomUUID(),
      MessageBody: JSON.stringify({ group, note }),
    });
    await this.#client.send(command).catch(rethrow);
  }

  async take(
    queue: string,
    { waitMs, hideMs }: { waitMs: number; hideMs: number },
  ): Promise<GroupToken | undefined> {
    const command = new ReceiveMessageCommand({
      QueueUrl: this.#url(queue),
      MaxNumberOfMessages: 1,
      WaitTimeSeconds: Math.min(2, Math.floor(waitMs / SECOND_MS)),
      VisibilityTimeout: hideSeconds(hideMs),
      // Without this, a receive that the SDK resends would strand the group until its timeout.
      ReceiveRequestAttemptId: randomUUID(),
    });
    const [message] = (await this.#client.send(command).catch(rethrow)).Messages ?? [];
    return message?.Body
      ? { ...JSON.parse(message.Body), handle: message.ReceiptHandle }
      : undefined;
  }

  async putBack(queue: string, ReceiptHandle: string, hideMs: number): Promise<void> {
    const input = {
      QueueUrl: this.#url(queue),
      ReceiptHandle,
      VisibilityTimeout: hideSeconds(hideMs),
    };
    await this.#client.send(new ChangeMessageVisibilityCommand(input)).catch(unlessStale);
  }

  async finish(queue: string, ReceiptHandle: string): Promise<void> {
    await this.#client
      .send(new DeleteMessageCommand({ QueueUrl: this.#url(queue), ReceiptHandle }))
      .catch(unlessStale);
  }

  #url(queue: string): string {
    return `${this.#urlPrefix}${queue}.fifo`;
  }

  async #deleteQueue(QueueUrl: string): Promise<void> {
    await this.#client
      .send(new DeleteQueueCommand({ QueueUrl }))
      .catch((error) => isNamed(error, 'QueueDoesNotExist') || rethrow(error));
  }
}

/** A handle goes stale when its token comes back by itself, and then there is nothing to do. */
function unlessStale(error: unknown): void {
  const isStale = /InvalidParameterValue|ReceiptHandleIsInvalid|MessageNotInflight/.test(
    (error as Error).name,
  );
  if (!isStale) rethrow(error);
}
