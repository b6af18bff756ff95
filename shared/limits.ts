const KIB = 1024;
const MIB = 1024 * KIB;

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** The published limits. They come from AWS, and embedded mode keeps them too. */
export const limits = {
  bodyBytes: 4 * MIB,
  requestContentBytes: 4 * MIB + 64 * KIB,
  /** Leaves room for the rest of the event within Lambda's 6 MiB. */
  encodedBytes: 5.75 * MIB,
  batchMessages: 1000,
  /** Distinct priorities, delays and groups that one atomic request can always hold. */
  batchLanes: 40,
  properties: 256,
  propertyBytes: 64 * KIB,
  /** The MQRFH and MQRFH2 headers in front of one body. */
  headerBytes: 128 * KIB,
  nameLength: 256,
  headerLength: 1024,
  topicLength: 1024,
  topicLevels: 64,
  selectorLength: 8192,
  selectorDepth: 64,
  waitMs: 25 * SECOND_MS,
  leaseMs: 12 * HOUR_MS,
  delayMs: 366 * DAY_MS,
  lifetimeMs: 36_600 * DAY_MS,
  hops: 20,
  /** Of one user: its own, and those of its token. */
  groups: 100,
  keys: 20,
  /** The settings of one thing. An item holds 400 KB. */
  recordBytes: 256 * KIB,
  /** One commit must be able to delete a bus with all their system queues. */
  engines: 32,
  /** Of each kind: policies, transports, channels, bridges and mediations. */
  busParts: 200,
  /** To add, or to remove, in one request. Its audit record lists them all. */
  grantsAtOnce: 100,
  /** One commit must reach them all. */
  spaceChannels: 16,
  importedEvents: 100,
} as const;
