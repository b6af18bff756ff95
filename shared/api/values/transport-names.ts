/** The property that marks an imported message, so that it is not exported again. */
export const IMPORTED = 'JMS_TIBCO_IMPORTED';

/** Travels out and back in with the other properties, and so ends a loop through the outside. */
export const IMPORT_COUNT = 'JMS_BUSWAY_IMPORTS';

/** An export is a subscription of the broker's own, which pushes to the transport that it is named for. */
export const EXPORT_PREFIX = '_SYSTEM.export.';

/** An export keeps its order, and rides out some ten minutes of failures. */
export const exporterSettings = (transport: string) =>
  ({
    shared: true,
    maintainStrictMessageOrder: true,
    maxFailedDeliveries: 15,
    publishProperties: 'NONE',
    push: { transport },
  }) as const;
