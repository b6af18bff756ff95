/**
 * US dollars in us-east-1: on demand, first tier, no free tier. DynamoDB's requests and EventBridge are from AWS's own
 * pages of August 2026. The rest are from second-hand lists of 2024, and none was checked against the live price list.
 */
export const PRICES_AS_OF = '2026-08';

const perMillion = (dollars: number) => dollars / 1e6;

export const prices = {
  apiRequest: perMillion(1),
  lambdaRequest: perMillion(0.2),
  lambdaGbSecond: 0.0000133334,
  writeUnit: perMillion(0.625),
  readUnit: perMillion(0.125),
  s3Put: perMillion(5),
  s3Get: perMillion(0.4),
  event: perMillion(1),
  sqsRequest: perMillion(0.4),
  sqsFifoRequest: perMillion(0.5),
  snsPublish: perMillion(0.5),

  secretMonth: 0.4,
  alarmMonth: 0.1,
  metricMonth: 0.3,
  dashboardMonth: 3,
  /** Active and standby, mq.m5.large. */
  activeMqMonth: 420,
  /** Three mq.m7g.large. */
  rabbitMqMonth: 599,
};

export const MONTH_SECONDS = 730 * 3600;
