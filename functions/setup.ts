import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import { awsBroker } from '../shared/adapters/aws/broker.ts';
import type { Environment } from '../shared/adapters/aws/environment.ts';
import { SqsGroupTokens } from '../shared/adapters/aws/sqs-group-tokens.ts';
import { setUp } from '../shared/admin/settings/setup.ts';
import { customResource, persistently, secretAt } from './handlers/custom-resource.ts';

const broker = awsBroker();

async function apply({ RequestType, ResourceProperties }: CloudFormationCustomResourceEvent) {
  if (RequestType === 'Delete') {
    const { BUSWAY_TOKEN_QUEUE_URL_PREFIX } = process.env as unknown as Environment;
    if (ResourceProperties.DeletesTurnQueues === 'true')
      await new SqsGroupTokens(BUSWAY_TOKEN_QUEUE_URL_PREFIX).destroyAll();
    return;
  }
  await setUp(broker, await secretAt(ResourceProperties.SecretArn));
}

export const handler = customResource(broker, 'busway-setup', (event) =>
  persistently(broker, () => apply(event)),
);
