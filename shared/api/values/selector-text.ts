export const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** The selector of the messages that failed on a destination, or on one of its subscriptions. */
export const fromOrigin = ({
  destination,
  subscription,
}: {
  destination: string;
  subscription?: string;
}) =>
  `JMS_IBM_ExceptionProblemDestination = ${literal(destination)} AND ` +
  `JMS_IBM_ExceptionProblemSubscription ${subscription ? `= ${literal(subscription)}` : 'IS NULL'}`;
