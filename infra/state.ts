import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import {
  AttributeType,
  BillingMode,
  Table,
  TableEncryption,
  type TableProps,
} from 'aws-cdk-lib/aws-dynamodb';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Construct } from 'constructs';
import { letLogsUse } from './encryption.ts';

export interface BuswayStateProps {
  /**
   * Whether messages, settings and the administrator's key outlive the stack.
   * @default true
   */
  retain?: boolean;
  /**
   * Encrypts all that the broker stores.
   * @default keys that AWS manages
   */
  encryptionKey?: IKey;
}

/** All that a broker stores. Keep it in a stack of its own, so that the rest can be replaced freely. */
export class BuswayState extends Construct {
  readonly destinationsTable: Table;
  readonly messagesTable: Table;
  readonly payloadBucket: Bucket;
  /** Holds the first administrator's API key. The broker itself keeps only a hash. */
  readonly administratorKey: Secret;
  readonly retain: boolean;
  readonly encryptionKey?: IKey;

  constructor(
    scope: Construct,
    id: string,
    { retain = true, encryptionKey }: BuswayStateProps = {},
  ) {
    super(scope, id);
    this.retain = retain;
    this.encryptionKey = encryptionKey;
    if (encryptionKey) letLogsUse(this, encryptionKey);
    const removalPolicy = retain ? RemovalPolicy.RETAIN : RemovalPolicy.DESTROY;

    const table: TableProps = {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      encryption: encryptionKey ? TableEncryption.CUSTOMER_MANAGED : TableEncryption.AWS_MANAGED,
      encryptionKey,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      deletionProtection: retain,
      removalPolicy,
    };
    this.destinationsTable = new Table(this, 'Destinations', table);
    // Only idempotency markers, group sequences, and audit and trace records have a `ttl`. A message never does.
    this.messagesTable = new Table(this, 'Messages', { ...table, timeToLiveAttribute: 'ttl' });

    this.payloadBucket = new Bucket(this, 'Payloads', {
      encryption: encryptionKey ? BucketEncryption.KMS : BucketEncryption.S3_MANAGED,
      encryptionKey,
      // Otherwise each payload would cost a call to KMS.
      bucketKeyEnabled: encryptionKey && true,
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      // A table restored to an earlier time needs the payloads that it had then.
      versioned: retain,
      lifecycleRules: retain
        ? [{ noncurrentVersionExpiration: Duration.days(35), expiredObjectDeleteMarker: true }]
        : undefined,
      autoDeleteObjects: !retain,
      removalPolicy,
    });
    Validations.of(this.payloadBucket).acknowledge({
      id: 'AwsSolutions-S1',
      reason:
        "Only the broker's functions use the bucket, and a log record for each payload would add to its cost.",
    });

    this.administratorKey = new Secret(this, 'AdministratorKey', {
      description: "The API key of Busway's first administrator",
      generateSecretString: { passwordLength: 48, excludePunctuation: true },
      encryptionKey,
      removalPolicy,
    });
    Validations.of(this.administratorKey).acknowledge({
      id: 'AwsSolutions-SMG4',
      reason: 'Callers hold copies of the key, so it is replaced by hand, together with theirs.',
    });
  }
}
