import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CustomResource, Duration, FileSystem, Token, Validations } from 'aws-cdk-lib';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { Construct } from 'constructs';
import { readDefinitions } from '../shared/api/definitions/file.ts';
import { itemsOf, labelOf, secretFieldOf } from '../shared/api/definitions/items.ts';
import { referenceText } from '../shared/api/definitions/plan.ts';
import { checkedDefinitions, type Definitions } from '../shared/api/schemas/definitions.ts';
import { digest } from '../shared/digest.ts';
import { BrokerFunction, bundleOf, type Deployment } from './broker-function.ts';

export interface DefinitionsProps {
  /**
   * Buses, destinations, roles and the rest, or the path of a YAML or JSON file of them. Each deployment that changes
   * them applies them. What is taken out is deleted, unless it holds messages.
   * @default none
   */
  definitions?: Definitions | string;
  /** The secret behind each `{ secret: NAME }` in the definitions. */
  secrets?: Record<string, ISecret>;
}

function checkSecrets(definitions: Definitions, secrets: Record<string, ISecret>): void {
  for (const item of itemsOf(definitions)) {
    const given = item.settings[secretFieldOf[item.kind] ?? ''] as
      | string
      | { secret: string }
      | undefined;
    if (typeof given === 'string')
      throw new Error(
        `The ${labelOf(item)} has a secret written out. Write { secret: NAME }, and give NAME in "secrets".`,
      );
    if (given && !Object.hasOwn(secrets, given.secret))
      throw new Error(`The ${labelOf(item)} needs ${referenceText(given.secret)} in "secrets".`);
  }
}

/** The function that applies the definitions, and the resource that runs it. */
export function addDefinitions(
  scope: Construct,
  deployment: Deployment,
  given: Definitions | string,
  secrets: Record<string, ISecret> = {},
) {
  const definitions =
    typeof given === 'string' ? readDefinitions(given) : checkedDefinitions(given);
  checkSecrets(definitions, secrets);
  const values: string[] = [];
  const json = JSON.stringify(definitions, (_, value) => {
    if (typeof value !== 'string' || !Token.isUnresolved(value)) return value;
    if (!values.includes(value)) values.push(value);
    return { deployTimeValue: values.indexOf(value) };
  });
  const folder = FileSystem.mkdtemp('busway-definitions-');
  cpSync(bundleOf('define'), folder, { recursive: true });
  writeFileSync(join(folder, 'definitions.json'), json);

  const definer = new BrokerFunction(scope, 'define', deployment, Duration.minutes(14), folder);
  const { lambda } = definer;
  // A retry would run beside the rollback.
  lambda.configureAsyncInvoke({ retryAttempts: 0 });
  for (const { secretArn, secretFullArn, encryptionKey } of Object.values(secrets)) {
    // An ARN that was made from a name lacks the six characters at its end.
    definer.allow('secretsmanager', ['GetSecretValue'], secretFullArn ?? `${secretArn}-??????`);
    encryptionKey?.grantDecrypt(lambda);
  }
  const run = new CustomResource(scope, 'Definitions', {
    serviceToken: lambda.functionArn,
    serviceTimeout: Duration.minutes(15),
    properties: {
      Digest: digest(json, 64),
      Values: values,
      Secrets: Object.fromEntries(
        Object.entries(secrets).map(([name, { secretArn }]) => [name, secretArn]),
      ),
      Table: deployment.state.destinationsTable.tableName,
    },
  });
  Validations.of(run).acknowledge({
    id: 'CloudFormation-Validate::W9003',
    reason: 'The CDK itself writes ServiceTimeout as a string.',
  });
  return { lambda, run };
}
