import { createHash } from 'node:crypto';
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import {
  NotReached,
  type OutboundEvent,
  type Outcome,
  outcomeIn,
  TARGET_TIMEOUT_MS,
  type Target,
  TimedOut,
} from '../../ports/outbound.ts';
import { clientConfig, isNamed } from './sdk.ts';

const hashed = (text: string) => createHash('sha256').update(text).digest('hex');

/** What SQS and EventBridge say of an event itself: that it is too large, or holds what they do not take. */
const REFUSALS = [
  'InvalidParameterValue',
  'InvalidMessageContents',
  'ValidationException',
  'MalformedDetail',
  'InvalidArgument',
  'RedactionFailure',
  'NotAuthorizedForDetailType',
];

const isRefusal = (error: Error & { $metadata?: { httpStatusCode?: number } }) =>
  error.$metadata?.httpStatusCode === 413 || REFUSALS.some((name) => error.name.startsWith(name));

/** A batch call can fail in the middle and go on, which would reorder. So each event goes by itself. */
async function oneByOne(
  events: OutboundEvent[],
  send: (event: OutboundEvent) => Promise<unknown>,
): Promise<Outcome> {
  const deadline = Date.now() + TARGET_TIMEOUT_MS / 2;
  const failed = new Map<string, string>();
  for (const [index, event] of events.entries()) {
    const untried = () => events.slice(index).map(({ id }) => id);
    if (failed.size > 0 || Date.now() > deadline) return { failed, untried: untried() };
    try {
      await send(event);
    } catch (error) {
      if (!isRefusal(error as Error)) return { failed, untried: untried(), outage: String(error) };
      failed.set(event.id, String(error));
    }
  }
  return { failed };
}

/** Functions, queues and event buses in the broker's own region. */
export class AwsTargets {
  // A second attempt is the broker's to count, not the SDK's to hide.
  readonly #lambda = new LambdaClient({ ...clientConfig(TARGET_TIMEOUT_MS), maxAttempts: 1 });
  readonly #sqs = new SQSClient({ ...clientConfig(4000), useQueueUrlAsEndpoint: false });
  readonly #events = new EventBridgeClient(clientConfig(4000));

  deliver({ type, address }: Target, events: OutboundEvent[]): Promise<Outcome> {
    if (type === 'lambda') {
      const answer = this.invoke(address, `[${events.map(({ json }) => json).join()}]`);
      return answer.then((text) => outcomeIn(text, events));
    }
    return oneByOne(events, (event) =>
      type === 'sqs' ? this.#enqueue(address, event) : this.#put(address, event),
    );
  }

  async invoke(FunctionName: string, json: string, timeoutMs = TARGET_TIMEOUT_MS): Promise<string> {
    const abortSignal = AbortSignal.timeout(timeoutMs);
    const { FunctionError, Payload } = await this.#lambda
      .send(new InvokeCommand({ FunctionName, Payload: json }), { abortSignal })
      .catch((cause) => {
        if (abortSignal.aborted) throw new TimedOut('The function did not answer in time.');
        throw isNamed(cause, 'RequestTooLargeException')
          ? cause
          : new NotReached(cause.message, { cause });
      });
    const answer = Payload?.transformToString() ?? '';
    // A function that throws is still a successful call.
    if (FunctionError) throw new Error(`The function failed: ${JSON.parse(answer).errorMessage}`);
    return answer;
  }

  #enqueue(arn: string, { id, source, groupId = '', json }: OutboundEvent) {
    const [, , , region, account, name = ''] = arn.split(':');
    const order = {
      MessageGroupId: hashed(source + groupId),
      MessageDeduplicationId: hashed(source + id),
    };
    return this.#sqs.send(
      new SendMessageCommand({
        QueueUrl: `https://sqs.${region}.amazonaws.com/${account}/${name}`,
        // SQS refuses these two characters, which JSON leaves as they are.
        MessageBody: json.replace(/[\uFFFE\uFFFF]/g, (c) => `\\u${c.charCodeAt(0).toString(16)}`),
        ...(name.endsWith('.fifo') ? order : {}),
      }),
    );
  }

  async #put(EventBusName: string, { type, json }: OutboundEvent): Promise<void> {
    const entry = {
      EventBusName,
      Source: 'busway.export',
      DetailType: type.slice(0, 128),
      Detail: json,
    };
    const { FailedEntryCount, Entries } = await this.#events.send(
      new PutEventsCommand({ Entries: [entry] }),
    );
    if (FailedEntryCount)
      throw Object.assign(new Error('EventBridge refused the event.'), {
        name: Entries?.[0]?.ErrorCode ?? 'Error',
      });
  }
}
