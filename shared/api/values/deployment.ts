import { DAY_MS } from '../../limits.ts';

export const deploymentDefaults = {
  audit: true,
  auditRetentionMs: 400 * DAY_MS,
  traceRetentionMs: 7 * DAY_MS,
};
