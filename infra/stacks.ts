import { type App, CfnOutput, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Busway, type BuswayProps } from './busway.ts';
import { type EnvironmentSettings, environments } from './environments.ts';
import { BuswayState } from './state.ts';

/** The two stacks of the environment that the app's context names. */
export function addStacks(
  app: App,
  overrides: Partial<EnvironmentSettings> = {},
  propsIn?: (stack: Stack) => Partial<BuswayProps>,
): void {
  const name = String(app.node.tryGetContext('env'));
  const settings = environments.get(name);
  if (!settings) {
    throw new Error(
      `Name an environment: -c env=${[...environments.keys()].join(', or -c env=')}.`,
    );
  }
  const { retain, customerManagedKey, ...props } = { ...settings, ...overrides };

  const stateful = new Stack(app, `Busway-${name}-State`, {
    description: "Busway's messages, settings and first key",
    terminationProtection: retain,
  });
  const removalPolicy = retain ? RemovalPolicy.RETAIN : RemovalPolicy.DESTROY;
  const encryptionKey = customerManagedKey
    ? new Key(stateful, 'Key', { enableKeyRotation: true, removalPolicy })
    : undefined;
  const state = new BuswayState(stateful, 'State', { retain, encryptionKey });
  new CfnOutput(stateful, 'AdministratorKeySecret', { value: state.administratorKey.secretArn });

  const stateless = new Stack(app, `Busway-${name}-Broker`, {
    description: "Busway's API and functions",
  });
  const definitions: string | undefined = app.node.tryGetContext('definitions');
  const administratorKeyVersion: string | undefined = app.node.tryGetContext('keyVersion');
  const { api } = new Busway(stateless, 'Busway', {
    ...propsIn?.(stateless),
    ...props,
    ...(definitions && { definitions }),
    ...(administratorKeyVersion && { administratorKeyVersion }),
    state,
  });
  new CfnOutput(stateless, 'Url', { value: api.apiEndpoint });
  new CfnOutput(stateless, 'ApiId', { value: api.apiId });
}
