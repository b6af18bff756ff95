import { currentUser } from '../access/incarnations.ts';
import { authenticate } from '../access/keys.ts';
import { noCredentials } from '../access/require-role.ts';
import { ANONYMOUS, type Caller, FIRST_ADMINISTRATOR } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { hasCode, unauthenticated } from '../errors.ts';
import { auditUnknownCaller } from './audit.ts';

/** What a protocol has found in a request. */
export interface Credentials {
  /** Whom API Gateway has verified, by IAM or a JWT. It throws if that cannot be a user. */
  verified?(): Caller | undefined;
  key?: string;
  /** A key counts even where callers use IAM or a JWT, as another broker's link or an MQ client needs. */
  takesKeys?: boolean;
  /** The request has no credentials at all, and cannot have been forged by a web page. */
  mayBeAnonymous?: boolean;
  /** Says how to give a key in this protocol. */
  remedy?: string;
  sourceIp?: string;
}

async function callerWith(broker: Broker, credentials: Credentials): Promise<Caller> {
  const { method, allowAnonymous } = broker.authentication;
  const { key, takesKeys, mayBeAnonymous, remedy } = credentials;
  const verified = credentials.verified?.();
  if (verified) return { ...verified, ...(await currentUser(broker, verified.user)) };
  if (method !== 'apiKey' && !takesKeys)
    throw unauthenticated(`This deployment knows its callers by ${method.toUpperCase()}.`);
  if (key) {
    const caller = await authenticate(broker, key);
    if (method === 'apiKey' || caller.user !== FIRST_ADMINISTRATOR) return caller;
    throw unauthenticated('The first key does not work in this deployment. Make a key for a user.');
  }
  if (allowAnonymous && mayBeAnonymous) return { user: ANONYMOUS };
  throw remedy ? unauthenticated(remedy) : noCredentials();
}

/** Who is calling, for `invoke`. A refusal is audited. */
export const identify = (broker: Broker, credentials: Credentials): Promise<Caller> =>
  callerWith(broker, credentials).catch(async (error) => {
    if (hasCode(error, 'Unauthenticated')) await auditUnknownCaller(broker, credentials);
    throw error;
  });
