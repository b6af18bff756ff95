/** The environment variables through which the construct tells a function about its deployment. */
export interface Environment {
  BUSWAY_DESTINATIONS_TABLE: string;
  BUSWAY_MESSAGES_TABLE: string;
  BUSWAY_PAYLOAD_BUCKET: string;
  BUSWAY_EVENT_BUS: string;
  /** The deployment's name in its metrics. Without it there are none. */
  BUSWAY_METRICS?: string;
  BUSWAY_TOKEN_QUEUE_URL_PREFIX: string;
  BUSWAY_BLOB_THRESHOLD_BYTES: string;
  /** An `Authentication`, in JSON. Default: API keys. */
  BUSWAY_AUTHENTICATION?: string;
  /** The customer-managed key, for the queues that are made at run time. */
  BUSWAY_KEY_ARN?: string;
  /** Separated by commas. Only the functions that check or call a target have these. */
  BUSWAY_ALLOWED_HOSTS?: string;
  BUSWAY_TARGET_ARNS?: string;
}

/** `BUSWAY_IMPORTS` is a list of these, in JSON. */
export interface ImportSource {
  arn: string;
  bus: string;
  transport: string;
}
