import { createHash, createHmac } from 'node:crypto';
import { SignatureV4 } from '@smithy/signature-v4';
import type { HttpRequest } from './exchange.ts';

interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** Give one of these. With none, `BUSWAY_AUTH=iam`, `BUSWAY_TOKEN` and `BUSWAY_API_KEY` are tried in that order. */
export interface CredentialOptions {
  apiKey?: string;
  /** A JWT, or what returns a current one before each request. */
  token?: string | (() => string | Promise<string>);
  /** Signs with SigV4. */
  iam?: {
    /** Default: the one in the URL, or else `AWS_REGION`. */
    region?: string;
    /** Such as an AWS SDK provider. Default: the `AWS_…` variables, which Lambda sets. */
    credentials?: AwsCredentials | (() => Promise<AwsCredentials>);
  };
  /** For destinations that are not `secure`, where the deployment allows that. */
  anonymous?: boolean;
}

/** Returns the request's headers, with those that say who is calling. */
export type Signer = (request: HttpRequest) => Promise<Record<string, string>>;

function bearer(secret: string | undefined, remedy: string): string {
  if (!/^[!-~]+$/.test(secret?.trim() ?? '')) throw new TypeError(remedy);
  return `Bearer ${secret?.trim()}`;
}

class Sha256 {
  readonly #hash: { update(data: Uint8Array): unknown; digest(): Buffer };

  constructor(secret?: string | ArrayBuffer | ArrayBufferView) {
    this.#hash = secret ? createHmac('sha256', secret as string) : createHash('sha256');
  }

  update(data: Uint8Array): void {
    this.#hash.update(data);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}

async function fromEnvironment(): Promise<AwsCredentials> {
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = process.env;
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
  throw new TypeError(
    'AWS credentials are needed: pass iam.credentials, or set the AWS_… variables.',
  );
}

function iamSigner(
  address: string,
  { region: given, credentials = fromEnvironment }: NonNullable<CredentialOptions['iam']>,
): Signer {
  const region =
    given ?? /\.execute-api\.([a-z0-9-]+)\./.exec(address)?.[1] ?? process.env.AWS_REGION;
  if (!region)
    throw new TypeError("The broker's region is needed: set AWS_REGION, or pass iam.region.");
  const signer = new SignatureV4({ service: 'execute-api', region, credentials, sha256: Sha256 });
  return async ({ method, url, headers, body }) => {
    const { protocol, hostname, host, pathname: path, searchParams } = url;
    const query = Object.fromEntries(searchParams);
    return (
      await signer.sign({
        method,
        protocol,
        hostname,
        path,
        query,
        headers: { ...headers, host },
        body,
      })
    ).headers;
  };
}

export function signerFor(url: string, given: CredentialOptions): Signer {
  const { BUSWAY_AUTH, BUSWAY_TOKEN, BUSWAY_API_KEY } = process.env;
  const byDefault = {
    iam: BUSWAY_AUTH?.toLowerCase() === 'iam' ? {} : undefined,
    token: BUSWAY_TOKEN || undefined,
    apiKey: BUSWAY_API_KEY,
  };
  const isGiven = [given.apiKey, given.token, given.iam].some((one) => one !== undefined);
  const { iam, token, apiKey }: CredentialOptions = isGiven ? given : byDefault;
  if (given.anonymous) return async ({ headers }) => headers;
  if (iam) return iamSigner(url, iam);
  const noToken = 'The token must be printable ASCII, without spaces.';
  if (typeof token === 'function')
    return async ({ headers }) => ({ ...headers, authorization: bearer(await token(), noToken) });
  const authorization =
    token === undefined
      ? bearer(apiKey, 'An API key is needed: set BUSWAY_API_KEY, or pass apiKey.')
      : bearer(token, noToken);
  return async ({ headers }) => ({ ...headers, authorization });
}
