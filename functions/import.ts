import middy from '@middy/core';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { awsBroker } from '../shared/adapters/aws/broker.ts';
import type { ImportSource } from '../shared/adapters/aws/environment.ts';
import { emit, reporting } from '../shared/adapters/aws/telemetry.ts';
import { picked } from '../shared/collections.ts';
import { invoke } from '../shared/operations/invoke.ts';
import { importOperations } from '../shared/operations/messages/import.ts';

const broker = awsBroker();
const sources: ImportSource[] = JSON.parse(process.env.BUSWAY_IMPORTS ?? '[]');

/** A record that fails stays in its SQS queue, to come again. */
const work = middy<SQSEvent, SQSBatchResponse>().handler(async ({ Records }) => {
  const batchItemFailures: SQSBatchResponse['batchItemFailures'] = [];
  for (const record of Records) {
    const { bus, transport } = sources.find(
      ({ arn }) => arn === record.eventSourceARN,
    ) as ImportSource;
    const failure = { itemIdentifier: record.messageId };
    // From a FIFO queue, nothing may overtake it.
    if (batchItemFailures.length > 0 && record.eventSourceARN.endsWith('.fifo'))
      batchItemFailures.push(failure);
    else {
      await invoke(broker, importOperations.importRecord, {
        caller: { user: `_SYSTEM.import.${transport}` },
        params: { bus, transport },
        input: picked(record, ['messageId', 'body', 'attributes', 'messageAttributes']),
      }).catch((error) => {
        broker.warn('Could not import a record', error);
        batchItemFailures.push(failure);
      });
    }
  }
  // Lambda counts no error for these.
  if (batchItemFailures.length > 0) emit({ FailedImports: batchItemFailures.length });
  return { batchItemFailures };
});

export const handler = reporting(broker, work);
