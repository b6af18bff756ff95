import { Duration, Fn } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import {
  Alarm,
  AlarmStatusWidget,
  ComparisonOperator,
  Dashboard,
  GraphWidget,
  Metric,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { type IEventBus, Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction as LambdaTarget } from 'aws-cdk-lib/aws-events-targets';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { discardReasons } from '../shared/api/values/discard-reasons.ts';
import {
  METRICS_NAMESPACE,
  METRICS_SNAPSHOT,
  metricNameOf,
  SNAPSHOT_EVERY_MINUTES,
} from '../shared/api/values/metric-names.ts';
import { metricNames } from '../shared/storage/metrics.ts';
import type { BuswayState } from './state.ts';
import type { Import } from './transports.ts';

export interface MonitoringProps {
  /** Is told when an alarm starts, and when it ends. @default nobody */
  alarmTopic?: ITopic;
  /** The most messages on exception destinations that raise no alarm. @default 0 */
  exceptionDepth?: number;
  /** The longest that a message may wait. @default 15 minutes */
  oldestAge?: Duration;
  /** The longest that a publication may wait to be copied. @default 2 minutes */
  fanOutLag?: Duration;
}

interface Watched {
  /** The value of the dimension `service`. */
  name: string;
  api: HttpApi;
  state: BuswayState;
  eventBus: IEventBus;
  /** Those on the broker's own bus. */
  rules: Rule[];
  imports: Import[];
  workers: Record<'fan-out' | 'push' | 'import' | 'sweep', IFunction>;
}

const period = Duration.minutes(SNAPSHOT_EVERY_MINUTES);

/** A dashboard, and alarms. */
export class Monitoring extends Construct {
  readonly dashboard: Dashboard;
  readonly alarms: Record<string, Alarm> = {};
  readonly #topic?: ITopic;

  constructor(
    scope: Construct,
    props: MonitoringProps,
    { name, api, state, eventBus, rules, imports, workers }: Watched,
  ) {
    super(scope, 'Monitoring');
    this.#topic = props.alarmTopic;
    const {
      exceptionDepth = 0,
      oldestAge = Duration.minutes(15),
      fanOutLag = Duration.minutes(2),
    } = props;
    const target = new LambdaTarget(workers.sweep, {
      event: RuleTargetInput.fromObject(METRICS_SNAPSHOT),
      retryAttempts: 0,
    });
    // Takes the metrics snapshot.
    new Rule(this, 'Survey', { schedule: Schedule.rate(period), targets: [target] });

    const metric = (
      namespace: string,
      metricName: string,
      dimensionsMap: Record<string, string>,
      statistic = 'Sum',
    ) => new Metric({ namespace, metricName, dimensionsMap, statistic, period });
    const own = (metricName: string, statistic?: string, more = {}) =>
      metric(METRICS_NAMESPACE, metricName, { service: name, ...more }, statistic);
    const gauge = (metricName: string) => own(metricName, 'Maximum');
    const throttles = ['Read', 'Write'].map((kind) =>
      metric('AWS/DynamoDB', `${kind}ThrottleEvents`, { TableName: state.messagesTable.tableName }),
    );
    const serverErrors = api.metricServerError({ period });
    const errors = Object.entries(workers).map(
      ([id, lambda]) => [id, lambda.metricErrors({ period, label: id })] as const,
    );

    this.#alarm(
      'ExceptionDepth',
      gauge('ExceptionDepth'),
      'Messages are on an exception destination. Browse it, put the cause right, and redrive.',
      exceptionDepth,
    );
    this.#alarm(
      'OldestAge',
      gauge('OldestAge'),
      'A message has waited too long. Find its queue in the console, and run busway diagnose.',
      oldestAge.toSeconds(),
    );
    this.#alarm(
      'FanOutLag',
      gauge('FanOutLag'),
      "Publications are not reaching subscriptions. Diagnose the topic space, and read the fan-out function's log.",
      fanOutLag.toSeconds(),
    );
    this.#alarm(
      'ApiErrors',
      serverErrors,
      "Requests fail, or Lambda throttles them. Read the functions' logs.",
      4,
    );
    for (const [id, failures] of errors)
      this.#alarm(
        `Errors-${id}`,
        failures,
        `The ${id} function fails. Its work is kept. Read its log.`,
      );
    for (const one of throttles)
      this.#alarm(
        one.metricName,
        one,
        'DynamoDB throttles the messages table. Send in batches, or give busy queues more points.',
      );
    const LATE = 'Wake-ups fail, so fan-out, push and links are up to a minute late.';
    this.#alarm('FailedWakeUps', own('FailedWakeUps'), LATE);
    for (const { node, ruleArn } of rules) {
      // On a bus of one's own, a rule's ARN ends in "rule/BUS/NAME".
      const RuleName = Fn.select(2, Fn.split('/', ruleArn));
      this.#alarm(
        `FailedWakeUps-${node.id}`,
        metric('AWS/Events', 'FailedInvocations', {
          EventBusName: eventBus.eventBusName,
          RuleName,
        }),
        LATE,
      );
    }

    if (imports.length > 0)
      this.#alarm(
        'FailedImports',
        own('FailedImports'),
        "Records from SQS or EventBridge are refused, and stay in their queue for now. The import function's log says why.",
      );
    for (const { id, refused } of imports) {
      if (!refused) continue;
      this.#alarm(
        `RefusedImports-${id}`,
        refused.metricApproximateNumberOfMessagesVisible(),
        'Events have been set aside, and SQS deletes them when they are 14 days old. Put the cause right, and redrive that queue in SQS.',
      );
    }

    const graph = (title: string, left: Metric[]) => new GraphWidget({ title, left, width: 8 });
    this.dashboard = new Dashboard(this, 'Dashboard', {
      widgets: [
        [new AlarmStatusWidget({ alarms: Object.values(this.alarms), width: 24 })],
        [
          graph(
            'Messages',
            metricNames.map((counter) => own(metricNameOf(counter))),
          ),
          graph('Depth', ['Depth', 'ExceptionDepth'].map(gauge)),
          graph('Oldest, in seconds', ['OldestAge', 'FanOutLag'].map(gauge)),
        ],
        [
          graph(
            'Discarded',
            discardReasons.map((reason) =>
              own('Discarded', 'Sum', { reason }).with({ label: reason }),
            ),
          ),
          graph('Requests', [
            api.metricCount({ period }),
            api.metricClientError({ period }),
            serverErrors,
          ]),
          graph('Errors and throttling', [
            ...errors.map(([, failures]) => failures),
            ...throttles,
            own('FailedWakeUps'),
          ]),
        ],
      ],
    });
  }

  #alarm(id: string, metric: Metric, alarmDescription: string, threshold = 0): void {
    const alarm = new Alarm(this, id, {
      // With a label, the CDK would write the alarm as metric math.
      metric: new Metric({
        namespace: metric.namespace,
        metricName: metric.metricName,
        dimensionsMap: metric.dimensions,
        statistic: metric.statistic,
        period,
      }),
      alarmDescription,
      threshold,
      comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
      evaluationPeriods: 1,
      // A metrics snapshot that is late must not end an alarm, while no error at all is good news.
      treatMissingData:
        metric.statistic === 'Maximum' ? TreatMissingData.IGNORE : TreatMissingData.NOT_BREACHING,
    });
    if (this.#topic) {
      alarm.addAlarmAction(new SnsAction(this.#topic));
      alarm.addOkAction(new SnsAction(this.#topic));
    }
    this.alarms[id] = alarm;
  }
}
