export type { Role } from '../shared/access/role-names.ts';
export type {
  DeploymentView,
  Grant,
  GrantView,
  KeyView,
  UserView,
} from '../shared/access/schemas.ts';
export type { AuditRecord } from '../shared/audit/schemas.ts';
export type { BridgeSettings, BridgeView } from '../shared/bridges/schemas.ts';
export type { BusSettings, BusView, EngineSettings, EngineView } from '../shared/buses/schemas.ts';
export type { ChannelSettings, ChannelView } from '../shared/channels/schemas.ts';
export type { DefinitionsOptions } from '../shared/definitions/manage.ts';
export type { Plan } from '../shared/definitions/plan.ts';
export type { Definitions } from '../shared/definitions/schema.ts';
export type {
  AliasSettings,
  AliasView,
  DestinationView,
  PolicySettings,
  PolicyView,
  QueueSettings,
  SubscriptionSettings,
  SubscriptionView,
} from '../shared/destinations/schemas.ts';
export type { Diagnosis } from '../shared/diagnosis/schemas.ts';
export type { ErrorCode } from '../shared/errors.ts';
export type {
  BrowsedMessage,
  DeadLetter,
  DumpedMessage,
  Stats,
} from '../shared/inspection/schemas.ts';
export type { LinkSettings, LinkView } from '../shared/links/schemas.ts';
export type { MediationSettings, MediationView } from '../shared/mediations/schemas.ts';
export type { Properties, Property } from '../shared/messages/property-values.ts';
export type { Reliability } from '../shared/messages/reliability.ts';
export {
  type DecodedMessage,
  decodeMessage,
  encodeMessage,
  type Rfh2Message,
} from '../shared/mq/codec.ts';
export { MalformedHeader } from '../shared/mq/folders.ts';
export {
  type DecodedHeader,
  decodeHeaders,
  encodeHeaders,
  type HeaderInit,
  type MqHeader,
} from '../shared/mq/headers.ts';
export type { PointView } from '../shared/points/schemas.ts';
export type { TraceRecord } from '../shared/trace/schemas.ts';
export type { TransportSettings, TransportView } from '../shared/transports/schemas.ts';
export type { BulkOptions, BulkResult } from './bulk.ts';
export { Busway, type BuswayOptions } from './busway.ts';
export type { Channel, ListenOptions } from './channel.ts';
export { BuswayError } from './connection.ts';
export type { ConsumeOptions } from './consume.ts';
export type { CredentialOptions } from './credentials.ts';
export { ApplyError } from './definitions.ts';
export type {
  Queue,
  RequestOptions,
  Subscription,
  TopicSpace,
  TopicSpaceSettings,
} from './destination.ts';
export type { Exceptions } from './exceptions.ts';
export { type MediatedMessage, type MediationContext, mediationHandler } from './mediation.ts';
export type { Message, NackOptions, ReplyOptions } from './message.ts';
export type { MessageInit } from './outgoing.ts';
export type { ProcessOptions } from './process.ts';
export type { SendOptions } from './producer.ts';
export type { Changes, Resource } from './resource.ts';
export type { ReceiveOptions } from './source.ts';
export type { Engine, MediationPoint, QueuePoint } from './topology.ts';
export type { Transaction } from './transaction.ts';
export type { User } from './user.ts';
