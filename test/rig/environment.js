import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

export const ACCOUNT = '000000000000';
export const REGION = 'us-east-1';

const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };

/** For any process that has an AWS tool in it: no real credentials, no real host, no telemetry. */
export function isolatedFrom(endpoint) {
  const others = Object.entries(process.env).filter(
    ([name]) => !/^(AWS_|CDK_|BUSWAY_)|_proxy$/i.test(name),
  );
  return {
    ...Object.fromEntries(others),
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_REGION: REGION,
    AWS_DEFAULT_REGION: REGION,
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
    SAM_CLI_TELEMETRY: '0',
  };
}

export const clientOptions = (endpoint) => ({ endpoint, region: REGION, credentials });

/** The same for this process, and so for its own SDK clients. */
export function isolate(endpoint) {
  const isolated = isolatedFrom(endpoint);
  for (const name of Object.keys(process.env)) if (!(name in isolated)) delete process.env[name];
  Object.assign(process.env, isolated);
}
