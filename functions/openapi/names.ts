// The names under `components.schemas` become classes in users' programs, so they do not follow
// the source's own names.

export const capitalized = (word: string) => word.replace(/^./, (first) => first.toUpperCase());

/** `send` has SendRequest and SendAnswer. What has settings has a View, an Edit and a List. */
export function namesOfOperation(operationId: string) {
  const [, verb, noun] = /^(show|put|modify|delete|list)([A-Z].*)$/.exec(operationId) ?? [];
  const whole = capitalized(operationId);
  if (!noun) return { request: `${whole}Request`, answer: `${whole}Answer` };
  const singular = noun.replace(/ies$/, 'y').replace(/(?<=s)es$|s$/, '');
  return { request: `${noun}Edit`, answer: verb === 'list' ? `${singular}List` : `${noun}View` };
}

/**
 * A schema that is not listed is named after where it first occurs: TraceRecordEvent. Each of these
 * is a better name, and one position of its schema: a name, and the steps from there.
 */
export const CHOSEN_NAMES: Record<string, string> = {
  OutgoingMessage: 'SendRequest.messages',
  SentMessage: 'SendAnswer.messages',
  ReceivedMessage: 'ReceiveAnswer.messages',
  BrowsedMessage: 'BrowseAnswer.messages',
  ChannelMessage: 'ListenAnswer.messages',
  DeadLetter: 'BrowseExceptionsAnswer.messages',
  DumpedMessage: 'DumpAnswer.messages',
  LoadedMessage: 'LoadRequest.messages',
  Transmission: 'TransmitRequest.messages',
  TransmittedMessage: 'Transmission.message',
  RequestReplyRequest: 'RequestRequest',
  Reply: 'RequestAnswer',
  SettleRequest: 'AckRequest',
  SettleAnswer: 'AckAnswer',
  TransactionAck: 'TransactRequest.ack',
  TransactionSend: 'TransactRequest.send',

  MessageProperties: 'OutgoingMessage.properties',
  PropertyValue: 'MessageProperties.value',
  TypedValue: 'PropertyValue.object',
  ScalarValue: 'TypedValue.value',
  PropertyType: 'TypedValue.type',
  DestinationName: 'OutgoingMessage.replyTo',
  QualifiedName: 'DestinationName.object',
  Reliability: 'OutgoingMessage.reliability',
  TraceLevel: 'OutgoingMessage.trace',
  TargetClient: 'SendRequest.targetClient',
  PropertyMode: 'ReceiveRequest.propertyMode',
  MessageState: 'BrowsedMessage.state',
  ExceptionDetails: 'ReceivedMessage.exception',
  Failure: 'ExceptionDetails.latest',
  ExceptionDetailsInput: 'LoadedMessage.exception',
  FailureInput: 'ExceptionDetailsInput.latest',

  BulkRequest: 'PurgeRequest',
  BulkAnswer: 'PurgeAnswer',
  SkippedMessages: 'BulkAnswer.skipped',
  ExceptionsRequest: 'PurgeExceptionsRequest',
  PointDepth: 'StatsAnswer.points',
  Finding: 'DiagnoseAnswer.findings',
  ActiveConsumer: 'DiagnoseAnswer.consumers',
  TraceRecord: 'TraceAnswer.records',

  DestinationType: 'DestinationEdit.type',
  TopicSyntax: 'DestinationEdit.topicSyntax',
  TopicRoleCut: 'DestinationEdit.topicRoleCuts',
  TopicPolicy: 'DestinationEdit.topicPolicies',
  Push: 'DestinationEdit.push',
  ExceptionDestination: 'DestinationEdit.exceptionDestination',
  ExclusivePolicy: 'DestinationEdit.exclusivePolicy',
  OverflowPolicy: 'DestinationEdit.overflowPolicy',
  OnExpiry: 'DestinationEdit.onExpiry',
  OrderScope: 'DestinationEdit.orderScope',
  PropertyControl: 'DestinationEdit.propertyControl',
  EffectiveSettingsInput: 'DestinationEdit.effective',
  OverriddenSettingInput: 'DestinationEdit.overrides',
  LocalDestinationView: 'DestinationView.queue',
  AliasView: 'DestinationView.alias',
  EffectiveSettings: 'AliasView.effective',
  OverriddenSetting: 'SubscriptionView.overrides',
  PublishProperties: 'SubscriptionEdit.publishProperties',
  Disposal: 'deleteDestination.messages',
  BusDisposal: 'deleteBus.messages',
  PointView: 'QueuePointView',
  PointEdit: 'QueuePointEdit',
  PointType: 'PointView.type',
  PointState: 'PointView.state',

  EngineState: 'EngineView.state',
  LinkState: 'LinkView.state',
  LinkPropertyControl: 'LinkView.propertyControl',
  TransportType: 'TransportView.type',
  Handler: 'MediationView.handlers',
  Definition: 'DefinitionList.items',

  KeyView: 'KeyList.keys',
  KeyEdit: 'CreateKeyRequest',
  NewKey: 'CreateKeyAnswer',
  Grant: 'GrantRequest',
  GrantView: 'GrantList.grants',
  Role: 'Grant.role',
  AuditAnswer: 'ReadAuditTrailAnswer',
  AuditRecord: 'AuditAnswer.records',
  AuditOutcome: 'AuditRecord.outcome',

  ErrorCode: 'Problem.code',
  MqVersion: 'mqPost.version',
  MqListedMessage: 'MqListAnswer.messages',
  MqErrorDetails: 'MqError.error',
};
