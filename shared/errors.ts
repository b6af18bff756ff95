export const statusOfCode = {
  InvalidRequest: 400,
  InvalidSelector: 400,
  ReliabilityTooHigh: 400,
  Unauthenticated: 401,
  Forbidden: 403,
  UserNotFound: 404,
  KeyNotFound: 404,
  GrantNotFound: 404,
  RouteNotFound: 404,
  BusNotFound: 404,
  EngineNotFound: 404,
  PolicyNotFound: 404,
  TransportNotFound: 404,
  ChannelNotFound: 404,
  BridgeNotFound: 404,
  MediationNotFound: 404,
  LinkNotFound: 404,
  PointNotFound: 404,
  DestinationNotFound: 404,
  SubscriptionNotFound: 404,
  SendNotAllowed: 409,
  ReceiveNotAllowed: 409,
  DestinationFull: 409,
  DestinationNotEmpty: 409,
  BusNotEmpty: 409,
  InUse: 409,
  ExclusiveConsumerAttached: 409,
  LeaseLost: 409,
  IdempotencyConflict: 409,
  PreconditionFailed: 412,
  TooLarge: 413,
  FlowControlled: 429,
  InternalError: 500,
  Unavailable: 503,
  EngineStopped: 503,
  ReplyTimedOut: 504,
} as const;

export type ErrorCode = keyof typeof statusOfCode;

export interface ErrorDetails {
  /** With `LeaseLost`: the receipts that are no longer held. */
  lost?: string[];
  /** With `InvalidSelector`: where the fault is, counted in characters from 1. */
  position?: number;
  /** With a malformed MQRFH or MQRFH2: where the fault is, counted in bytes from 0. */
  offset?: number;
}

/** A message with a name that its caller did not give, and may have no right to see. */
export interface Mention {
  name: string;
  withName: string;
  withoutName: string;
}

export const mentioning = (name: string, sentence: (shown: string) => string): Mention => ({
  name,
  withName: sentence(quoted(name)),
  withoutName: sentence('(a name that you may not see)'),
});

/** A refusal that the caller may see. Its message gives the remedy. */
export class BrokerError extends Error {
  override readonly name = 'BrokerError';
  readonly code: ErrorCode;
  readonly details: ErrorDetails;
  readonly mention?: Mention;

  constructor(
    code: ErrorCode,
    message: string | Mention,
    { cause, ...details }: ErrorDetails & ErrorOptions = {},
  ) {
    super(typeof message === 'string' ? message : message.withName, { cause });
    this.code = code;
    this.details = details;
    if (typeof message !== 'string') this.mention = message;
  }

  /** The same refusal, with something said in front of it. */
  prefixed(prefix: string, code = this.code): BrokerError {
    const { mention, message, details, cause } = this;
    const longer = mention && {
      name: mention.name,
      withName: prefix + mention.withName,
      withoutName: prefix + mention.withoutName,
    };
    return new BrokerError(code, longer ?? prefix + message, { ...details, cause });
  }
}

/** A service turned the call away for its rate, so nothing was stored. */
export class Throttled extends BrokerError {
  constructor(cause: unknown) {
    super('Unavailable', 'The broker is being throttled. Try again shortly.', { cause });
  }
}

export const invalid = (message: string | Mention) => new BrokerError('InvalidRequest', message);

export const unauthenticated = (message: string) => new BrokerError('Unauthenticated', message);

/** A refusal would be a guess: the consumer might undo its work on a message that is gone. */
export const outcomeUnknown = () =>
  new BrokerError(
    'Unavailable',
    "The store's answer was lost, so the request may or may not have taken effect. Try again.",
  );

/** For a caller that cannot be given a cursor. */
export const stillSearching = () =>
  new BrokerError('Unavailable', 'The search did not reach the end of the queue in time.');

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is BrokerError {
  return error instanceof BrokerError && codes.includes(error.code);
}

/** A caller's text, cut short and escaped, for use in a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 300 ? `${text.slice(0, 60)}…` : text);
}
