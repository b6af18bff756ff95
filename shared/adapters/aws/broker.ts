import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { Broker } from '../../broker.ts';
import { HOUR_MS } from '../../limits.ts';
import { systemClock } from '../../ports/clock.ts';
import { DynamoStore } from './dynamo-store.ts';
import type { Environment } from './environment.ts';
import { awsOutbound } from './outbound.ts';
import { clientConfig, lazily } from './sdk.ts';
import { emit, logWarning } from './telemetry.ts';

export function awsBroker(environment = process.env as unknown as Environment): Broker {
  const dynamo = new DynamoDBClient(clientConfig(4000));
  const blobs = lazily(
    async () => new (await import('./s3-blobs.ts')).S3Blobs(environment.BUSWAY_PAYLOAD_BUCKET),
  );
  const groupTokens = lazily(
    async () =>
      new (await import('./sqs-group-tokens.ts')).SqsGroupTokens(
        environment.BUSWAY_TOKEN_QUEUE_URL_PREFIX,
        undefined,
        environment.BUSWAY_KEY_ARN,
      ),
  );
  const events = lazily(
    async () =>
      new (await import('./event-bridge.ts')).EventBridgeEvents(environment.BUSWAY_EVENT_BUS),
  );
  return {
    catalog: new DynamoStore(dynamo, environment.BUSWAY_DESTINATIONS_TABLE),
    store: new DynamoStore(dynamo, environment.BUSWAY_MESSAGES_TABLE),
    blobs: {
      put: async (...args) => (await blobs()).put(...args),
      get: async (...args) => (await blobs()).get(...args),
      delete: async (...args) => (await blobs()).delete(...args),
    },
    groupTokens: {
      create: async (...args) => (await groupTokens()).create(...args),
      destroy: async (...args) => (await groupTokens()).destroy(...args),
      offer: async (...args) => (await groupTokens()).offer(...args),
      take: async (...args) => (await groupTokens()).take(...args),
      putBack: async (...args) => (await groupTokens()).putBack(...args),
      finish: async (...args) => (await groupTokens()).finish(...args),
    },
    events: {
      publish: async (event) =>
        (await events()).publish(event).catch((error) => {
          emit({ FailedWakeUps: 1 });
          throw error;
        }),
    },
    outbound: awsOutbound(environment),
    clock: systemClock,
    authentication: JSON.parse(environment.BUSWAY_AUTHENTICATION ?? '{"method":"apiKey"}'),
    distributed: true,
    compresses: true,
    blobThresholdBytes: Number(environment.BUSWAY_BLOB_THRESHOLD_BYTES),
    graceMs: HOUR_MS,
    warn: logWarning,
  };
}
