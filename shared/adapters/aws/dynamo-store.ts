import { randomUUID } from 'node:crypto';
import {
  type ConditionalCheckFailedException,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  TransactGetItemsCommand,
  type TransactionCanceledException,
  TransactWriteItemsCommand,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import { Throttled } from '../../errors.ts';
import { backoffMs, sleep, systemClock } from '../../ports/clock.ts';
import type { Item, Key, Range, Store, Write, Written } from '../../ports/store.ts';
import { fromDynamoItem, toAction, toDynamoKey, toQuery } from './dynamo-expressions.ts';
import { isNamed, isThrottling, rethrow, unavailable, withinSocketPool } from './sdk.ts';

const CONFLICT_ATTEMPTS = 12;
const THROTTLED_ATTEMPTS = 3;

function reasonsOf(error: unknown): string[] {
  if (!isNamed(error, 'TransactionCanceledException')) return [];
  const { CancellationReasons = [] } = error as TransactionCanceledException;
  return CancellationReasons.map(({ Code = '' }) => Code);
}

/** The SDK retries neither a conflict with a transaction, nor a transaction cancelled by throttling. */
async function pastConflicts<T>(call: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      const reasons = reasonsOf(error);
      if (reasons.some(isThrottling)) {
        if (attempt >= THROTTLED_ATTEMPTS) throw new Throttled(error);
      } else if (
        reasons.includes('TransactionConflict') ||
        isNamed(error, 'TransactionConflictException', 'TransactionInProgressException')
      ) {
        if (attempt >= CONFLICT_ATTEMPTS) throw unavailable(error);
      } else rethrow(error);
      await sleep(systemClock, backoffMs(attempt + 1, 400));
    }
  }
}

/** Sees each attempt that the SDK makes. Only a refusal, such as throttling, shows that one was not applied. */
function watched(command: PutItemCommand, attempts: { mayHaveLanded: boolean }): PutItemCommand {
  command.middlewareStack.add(
    (next) => (request) =>
      next(request).catch((error) => {
        const status = error.$metadata?.httpStatusCode;
        attempts.mayHaveLanded ||= !(status >= 400 && status < 500);
        throw error;
      }),
    { step: 'deserialize', priority: 'high' },
  );
  return command;
}

export class DynamoStore implements Store {
  readonly #client: Pick<DynamoDBClient, 'send'>;
  readonly #table: string;

  constructor(client: DynamoDBClient, table: string) {
    this.#client = withinSocketPool(client);
    this.#table = table;
  }

  async get(key: Key): Promise<Item | undefined> {
    const input = { TableName: this.#table, Key: toDynamoKey(key), ConsistentRead: true };
    return fromDynamoItem((await this.#client.send(new GetItemCommand(input)).catch(rethrow)).Item);
  }

  async snapshot(keys: Key[]): Promise<(Item | undefined)[]> {
    const TransactItems = keys.map((key) => ({
      Get: { TableName: this.#table, Key: toDynamoKey(key) },
    }));
    const { Responses } = await pastConflicts(() =>
      this.#client.send(new TransactGetItemsCommand({ TransactItems })),
    );
    return keys.map((_, index) => fromDynamoItem(Responses?.[index]?.Item));
  }

  async scan(range: Range): Promise<Item[]> {
    const { from, to, limit } = range;
    // DynamoDB refuses bounds that are the wrong way round.
    if (from && to && from > to) return [];
    const query = toQuery(this.#table, range);
    const items: Item[] = [];
    // A page also ends at 1 MB, and may then even be empty.
    do {
      const command = new QueryCommand({ ...query, Limit: limit - items.length });
      const page = await this.#client.send(command).catch(rethrow);
      for (const stored of page.Items ?? []) items.push(fromDynamoItem(stored) as Item);
      query.ExclusiveStartKey = page.LastEvaluatedKey;
    } while (query.ExclusiveStartKey && items.length < limit);
    return items;
  }

  write(write: Write): Promise<Written> {
    const attempts = { mayHaveLanded: false };
    return pastConflicts(async () => {
      try {
        const { Attributes } = await this.#client.send(watched(this.#commandFor(write), attempts));
        return { ok: true, item: fromDynamoItem(Attributes) };
      } catch (error) {
        if (!isNamed(error, 'ConditionalCheckFailedException')) throw error;
        const item = fromDynamoItem((error as ConditionalCheckFailedException).Item);
        // After a lost reply the SDK resends, and the write collides with its own first attempt.
        const stamp = 'put' in write ? write.put.s : 'set' in write ? write.set?.s : undefined;
        const ok = stamp !== undefined && item?.s === stamp;
        return !ok && attempts.mayHaveLanded ? { ok, item, mayBeStored: true } : { ok, item };
      }
    });
  }

  commit(writes: Write[]): Promise<boolean> {
    const TransactItems = writes.map((write) => toAction(this.#table, write));
    // The token makes a resend harmless. It is kept for as long as the outcome is unknown.
    let ClientRequestToken = randomUUID();
    return pastConflicts(async () => {
      try {
        await this.#client.send(
          new TransactWriteItemsCommand({ TransactItems, ClientRequestToken }),
        );
        return true;
      } catch (error) {
        const reasons = reasonsOf(error);
        if (reasons.includes('ConditionalCheckFailed')) return false;
        if (reasons.length > 0) ClientRequestToken = randomUUID();
        throw error;
      }
    });
  }

  /** The three answer alike, so one type stands for all. */
  #commandFor(write: Write): PutItemCommand {
    const { Put, Delete, Update } = toAction(this.#table, write);
    const onFailure = { ReturnValuesOnConditionCheckFailure: 'ALL_OLD' } as const;
    if (Put) return new PutItemCommand({ ...Put, ...onFailure });
    const command = Delete
      ? new DeleteItemCommand({ ...Delete, ...onFailure, ReturnValues: 'ALL_OLD' })
      : new UpdateItemCommand({ ...Update, ...onFailure, ReturnValues: 'ALL_NEW' });
    return command as unknown as PutItemCommand;
  }
}
