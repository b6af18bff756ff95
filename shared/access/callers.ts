export interface Caller {
  user: string;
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

/** On a linked bus, this group stands for what an administrator of the named one has set up. */
export const busGroup = (bus: string) => `_SYSTEM.Bus.${bus}`;

export const isReservedUser = (user: string) =>
  user === FIRST_ADMINISTRATOR || user.startsWith('_SYSTEM.');

// A message keeps its sender, and a subscription its owner, as a principal: the user, and then any claimed
// groups, since no token is at hand when they are next needed. No name holds a line break.

export const principalOf = ({ user, claimed }: Caller) =>
  claimed?.length ? [user, ...claimed].join('\n') : user;

export const userOf = (principal: string) => principal.split('\n', 1)[0] as string;

export function callerFrom(principal: string): Caller {
  const [user = '', ...claimed] = principal.split('\n');
  return { user, claimed };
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
