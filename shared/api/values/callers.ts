export interface Caller {
  user: string;
  /** Tells it from the earlier and later users of its name. */
  incarnation?: string;
  /** The groups that its token names. Those of the user's own record are read when they are needed. */
  claimed?: string[];
  /** The key that it came with. */
  key?: { id: string; record: string };
}

/** How a deployment knows its callers. */
export interface Authentication {
  method: 'apiKey' | 'iam' | 'jwt';
  /** Users who are in both built-in administrators' groups, whatever their records say. */
  administrators?: string[];
  /** Lets callers without credentials use the destinations that are not `secure`. */
  allowAnonymous?: boolean;
  userClaim?: string;
  groupsClaim?: string;
}

/** The user of the deployment's first key. */
export const FIRST_ADMINISTRATOR = 'admin';
export const ANONYMOUS = '_SYSTEM.anonymous';
/** The authority for what an administrator has set up, such as a bridge. */
export const THE_BROKER = '_SYSTEM.broker';

export const ADMINISTRATORS = '_SYSTEM.Administrators';
export const AUDIT_ADMINISTRATORS = '_SYSTEM.AuditAdministrators';
export const ALL_AUTHENTICATED = '_SYSTEM.AllAuthenticated';

/** Starts a claim that is no group, but says what a principal stands for. No token can name one. */
export const MARK = '_SYSTEM.mark.';
/** On a subscription's owner, whose rights then outlast its deletion. */
export const SUBSCRIPTION_OWNER = `${MARK}subscriptionOwner`;

/** On a linked bus, this group stands for what an administrator of the named one has set up. */
export const busGroup = (bus: string) => `_SYSTEM.Bus.${bus}`;

export const isReservedUser = (user: string) =>
  user === FIRST_ADMINISTRATOR || user.startsWith('_SYSTEM.');

/** What owns things. A later user of the same name has another. No name holds a control character. */
export const identityOf = ({ user, incarnation }: Caller) =>
  incarnation ? `${user}\t${incarnation}` : user;

// A message keeps its sender, and a subscription its owner, as a principal: the identity, and then any
// claimed groups, since no token is at hand when they are next needed.

export const withClaim = (principal: string, claim: string) => `${principal}\n${claim}`;

export const principalOf = (caller: Caller) =>
  (caller.claimed ?? []).reduce(withClaim, identityOf(caller));

export const identityIn = (principal: string) => principal.split('\n', 1)[0] as string;

export const userOf = (principal: string) => identityIn(principal).split('\t', 1)[0] as string;

export function callerFrom(principal: string): Caller {
  const [identity = '', ...claimed] = principal.split('\n');
  const [user = '', incarnation] = identity.split('\t');
  return { user, incarnation, claimed };
}

/** A role is one user, whatever its path and its sessions. */
export const userOfArn = (arn: string) =>
  arn
    .replace(/^(arn:[^:]+):sts(::\d+):assumed-role\/([^/]+)\/.*/, '$1:iam$2:role/$3')
    .replace(/:role\/.*\//, ':role/');

export const isFixedAdministrator = (
  { administrators = [], method }: Authentication,
  user: string,
) => administrators.some((name) => (method === 'iam' ? userOfArn(name) : name) === user);
