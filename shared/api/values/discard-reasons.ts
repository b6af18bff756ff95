export const discardReasons = [
  'expired',
  'overflow',
  'purged',
  'failed',
  'mediation',
  'forbidden',
  'noSubscribers',
  'engineStopped',
  'destinationDeleted',
  'payloadMissing',
] as const;

export type DiscardReason = (typeof discardReasons)[number];
