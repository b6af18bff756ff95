import { readFileSync } from 'node:fs';
import { awsBroker } from '../shared/adapters/aws/broker.ts';
import { deployDefinitions } from '../shared/admin/definitions/deploy.ts';
import { checkedDefinitions } from '../shared/api/schemas/definitions.ts';
import { customResource, persistently, secretAt } from './handlers/custom-resource.ts';
import { administrationOf } from './http/in-process.ts';
import { routesOf } from './routes/all.ts';

const broker = awsBroker();
const call = administrationOf(broker, { user: '_SYSTEM.deployment' }, routesOf.admin);

/** The definitions are beside this code, since a template could not hold them. Only what is known at deploy time comes by that. */
export const handler = customResource(
  broker,
  'busway-definitions',
  async ({ RequestType, ResourceProperties }) => {
    if (RequestType === 'Delete') return;
    const { Values = {}, Secrets = {} } = ResourceProperties as Record<
      string,
      Record<string, string>
    >;
    const text = readFileSync(new URL('definitions.json', import.meta.url), 'utf8');
    const definitions = checkedDefinitions(
      JSON.parse(text, (_, value) =>
        typeof value?.deployTimeValue === 'number' ? Values[value.deployTimeValue] : value,
      ),
    );
    await persistently(broker, async () => {
      const secrets = await Promise.all(
        Object.entries(Secrets).map(async ([name, arn]) => [name, await secretAt(arn)]),
      );
      await deployDefinitions(broker, call, definitions, Object.fromEntries(secrets));
    });
  },
);
