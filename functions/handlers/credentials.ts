import {
  type Authentication,
  type Caller,
  isReservedUser,
  userOfArn,
} from '../../shared/api/values/callers.ts';
import { isSystemName } from '../../shared/api/values/names.ts';
import { quoted, unauthenticated } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import type { Credentials } from '../../shared/operations/identify.ts';
import { name } from '../../shared/validation/fields.ts';
import type { HttpEvent } from '../http/request.ts';
import { isMqRest } from '../mq-rest/paths.ts';

function keyIn(event: HttpEvent): string | undefined {
  const [, scheme = '', credentials] =
    /^(Bearer|Basic) +(\S+)$/i.exec(event.headers.authorization ?? '') ?? [];
  if (scheme.toLowerCase() !== 'basic') return credentials;
  // Browsers keep such a password and send it unasked, so only the routes with a guard against that take it.
  return isMqRest(event)
    ? Buffer.from(credentials ?? '', 'base64')
        .toString()
        .replace(/^[^:]*:/, '')
    : undefined;
}

const isName = (text: unknown): text is string => name.safeParse(text).success;

/**
 * API Gateway writes a list as "[a b]", in which a group with a space in its name would pass for two others. So the
 * list is cut as the verified token has it, provided that it is the same list.
 */
function claimedGroups(event: HttpEvent, claim: string, written: string | undefined): string[] {
  if (written === undefined) return [];
  const token = (event.headers.authorization ?? '').split('.')[1] ?? '';
  const listed: unknown = JSON.parse(Buffer.from(token, 'base64url').toString())[claim];
  const isSame = Array.isArray(listed) ? `[${listed.join(' ')}]` === written : listed === written;
  const groups = isSame
    ? [listed]
        .flat()
        .filter(isName)
        .filter((group) => !isSystemName(group))
    : [];
  if (groups.length > limits.groups)
    throw unauthenticated(`The token names more than ${limits.groups} groups.`);
  return groups;
}

function fromGateway(
  { method, userClaim = 'sub', groupsClaim = '' }: Authentication,
  event: HttpEvent,
): Caller | undefined {
  const { iam, jwt } = event.requestContext.authorizer ?? {};
  if (method === 'iam' && iam?.userArn) return { user: userOfArn(iam.userArn) };
  if (method !== 'jwt' || !jwt) return undefined;
  const user = jwt.claims[userClaim];
  if (!isName(user) || isReservedUser(user))
    throw unauthenticated(
      `The token's claim ${quoted(userClaim)} is not a name that a user can have.`,
    );
  return { user, claimed: claimedGroups(event, groupsClaim, jwt.claims[groupsClaim]) };
}

/** They come from a key, or from API Gateway's own context, and from no other header. */
export const credentialsIn = (
  event: HttpEvent,
  authentication: Authentication,
  takesKeys: boolean,
): Credentials => ({
  verified: () => fromGateway(authentication, event),
  key: keyIn(event),
  takesKeys,
  // A web page can make its visitor's browser post to any address, but not without saying where it is from.
  mayBeAnonymous: !event.headers.authorization && !event.headers.origin,
  remedy: isMqRest(event)
    ? 'Use Basic authentication, with an API key as the password.'
    : undefined,
  sourceIp: event.requestContext.http.sourceIp,
});
