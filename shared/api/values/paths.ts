// The paths that many routes start with, as in the OpenAPI document.

export const BUS = '/v1/buses/{bus}';
export const DESTINATION = `${BUS}/destinations/{destination}` as const;
export const SUBSCRIPTION = `${DESTINATION}/subscriptions/{subscription}` as const;
