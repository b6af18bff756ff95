import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { ACCOUNT, clientOptions, isolatedFrom, REGION, root } from './environment.js';
import { run } from './processes.js';
import { rigFolder } from './python.js';

export const assemblyOf = (environment) => join(rigFolder, `cdk.${environment}`);

const cdk = (endpoint, ...args) =>
  run(join(root, 'node_modules/.bin/cdk'), ['--no-notices', ...args], {
    cwd: root,
    env: isolatedFrom(endpoint),
  });

export async function synthesise(endpoint, environment, ...options) {
  rmSync(assemblyOf(environment), { recursive: true, force: true });
  await cdk(
    endpoint,
    'synth',
    '--quiet',
    '-c',
    `env=${environment}`,
    '--output',
    assemblyOf(environment),
    ...options,
  );
}

export const bootstrap = (endpoint) =>
  cdk(
    endpoint,
    'bootstrap',
    `aws://${ACCOUNT}/${REGION}`,
    '-c',
    'env=dev',
    '--output',
    assemblyOf('dev'),
  );

/** A real `cdk deploy` of the dev environment, with something for transports to reach. */
export async function deploy(endpoint, ...options) {
  await synthesise(endpoint, 'dev', '--app', 'node test/rig/app.js', ...options);
  return deployAssembly(endpoint, assemblyOf('dev'));
}

/** Its outputs must name the API and the secret, as those of the product's own stacks do. */
export async function deployAssembly(endpoint, assembly) {
  const outputsFile = join(rigFolder, 'outputs.json');
  const app = ['--app', assembly];
  await cdk(
    endpoint,
    ...app,
    'deploy',
    '--all',
    '--method=direct',
    '--require-approval=never',
    '--outputs-file',
    outputsFile,
  );

  const outputs = Object.assign(
    {},
    ...Object.values(JSON.parse(readFileSync(outputsFile, 'utf8'))),
  );
  const secrets = new SecretsManagerClient(clientOptions(endpoint));
  const secret = await secrets.send(
    new GetSecretValueCommand({ SecretId: outputs.AdministratorKeySecret }),
  );
  // The stack's own URL names a real AWS host, and must never be called.
  return {
    url: `${endpoint}/_aws/execute-api/${outputs.ApiId}`,
    apiKey: secret.SecretString,
    secretArn: secret.ARN,
  };
}
