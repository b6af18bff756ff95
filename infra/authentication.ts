import type { IHttpRouteAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpIamAuthorizer, HttpJwtAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';

/** The users in `administrators` take the place of the first key, which API Gateway would turn away. */
export type AuthenticationProps =
  | {
      method: 'apiKey';
      /** Lets callers without a key use the destinations that are not `secure`. @default false */
      allowAnonymous?: boolean;
    }
  | {
      method: 'iam';
      /** The ARNs of roles or IAM users. */
      administrators: string[];
    }
  | {
      method: 'jwt';
      issuer: string;
      audience: string[];
      /** Values of the user claim. */
      administrators: string[];
      /** It must be one that a user cannot choose. @default "sub" */
      userClaim?: string;
      /** @default none: groups come from users' records alone */
      groupsClaim?: string;
    };

export function checkAuthentication(props?: AuthenticationProps): string[] {
  if (!props || props.method === 'apiKey') return [];
  if (props.method !== 'iam' && props.method !== 'jwt')
    return ['authentication.method must be apiKey, iam or jwt.'];
  return [
    ...(props.administrators?.length ? [] : ['authentication.administrators must name someone.']),
    ...(props.method === 'jwt' && !props.audience?.length
      ? ['authentication.audience must name this API.']
      : []),
  ];
}

export function authorizerFor(props?: AuthenticationProps): IHttpRouteAuthorizer | undefined {
  if (props?.method === 'iam') return new HttpIamAuthorizer();
  if (props?.method === 'jwt')
    return new HttpJwtAuthorizer('Callers', props.issuer, { jwtAudience: props.audience });
  return undefined;
}
