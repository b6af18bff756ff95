import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { BuswayProps } from './busway.ts';

export type EnvironmentSettings = Omit<BuswayProps, 'state'> & {
  retain: boolean;
  /** Makes a KMS key in the state's stack, and encrypts all with it. */
  customerManagedKey?: boolean;
};

/** Chosen with `cdk deploy --all -c env=NAME`. Add others here. */
export const environments = new Map<string, EnvironmentSettings>([
  ['dev', { retain: false, logRetention: RetentionDays.ONE_WEEK }],
  ['prod', { retain: true, logRetention: RetentionDays.THREE_MONTHS }],
]);
