import { setTimeout } from 'node:timers/promises';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import middy from '@middy/core';
import type { CloudFormationCustomResourceEvent, Context } from 'aws-lambda';
import { clientConfig } from '../../shared/adapters/aws/sdk.ts';
import type { Broker } from '../../shared/broker.ts';
import { hasCode } from '../../shared/errors.ts';
import { backoffMs, sleep } from '../../shared/ports/clock.ts';

const TIME_TO_ANSWER_MS = 20_000;

/** A new role takes some seconds to work everywhere, and CloudFormation does not ask twice. */
export async function persistently<T>(broker: Broker, work: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt === 6 || hasCode(error, 'InvalidRequest')) throw error;
      await sleep(broker.clock, 1000 + backoffMs(attempt + 8, 8000));
    }
  }
}

/** A custom resource's handler. It always answers, or the stack would hang. */
export const customResource = (
  broker: Broker,
  id: string,
  work: (event: CloudFormationCustomResourceEvent) => Promise<void>,
) =>
  middy<CloudFormationCustomResourceEvent>().handler(
    async (event: CloudFormationCustomResourceEvent, context: Context) => {
      const done = new AbortController();
      const timeOut = setTimeout(
        context.getRemainingTimeInMillis() - TIME_TO_ANSWER_MS,
        undefined,
        { signal: done.signal },
      ).then(() => {
        throw new Error('It ran out of time.');
      });
      const outcome = await Promise.race([work(event), timeOut])
        .finally(() => done.abort())
        .then(
          () => ({ Status: 'SUCCESS' }),
          (error) => {
            broker.warn(`${id} failed`, error);
            return { Status: 'FAILED', Reason: String(error).slice(0, 1000) };
          },
        );
      const { StackId, RequestId, LogicalResourceId } = event;
      // The id never changes: a new one would make CloudFormation delete the old.
      const PhysicalResourceId = 'PhysicalResourceId' in event ? event.PhysicalResourceId : id;
      const answer = { ...outcome, StackId, RequestId, LogicalResourceId, PhysicalResourceId };
      await persistently(broker, async () => {
        // Bytes, because the URL is signed for no content type, and fetch would add one to text.
        const body = Buffer.from(JSON.stringify(answer));
        const response = await fetch(event.ResponseURL, {
          method: 'PUT',
          body,
          signal: AbortSignal.timeout(10_000),
        });
        if (!response.ok) throw new Error(`CloudFormation answered ${response.status}.`);
      });
    },
  );

export async function secretAt(SecretId: string): Promise<string> {
  const secrets = new SecretsManagerClient(clientConfig(4000));
  const { SecretString } = await secrets.send(new GetSecretValueCommand({ SecretId }));
  return SecretString?.trim() ?? '';
}
