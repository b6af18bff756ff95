export type { DefinitionsOptions } from '../shared/api/definitions/manage.ts';
export type { Plan } from '../shared/api/definitions/plan.ts';
export {
  type DecodedMessage,
  decodeMessage,
  encodeMessage,
  type Rfh2Message,
} from '../shared/api/mq/codec.ts';
export { MalformedHeader } from '../shared/api/mq/folders.ts';
export {
  type DecodedHeader,
  decodeHeaders,
  encodeHeaders,
  type HeaderInit,
  type MqHeader,
} from '../shared/api/mq/headers.ts';
export type {
  DeploymentView,
  Grant,
  GrantView,
  KeyView,
  UserView,
} from '../shared/api/schemas/access.ts';
export type { AuditRecord } from '../shared/api/schemas/audit.ts';
export type { BridgeSettings, BridgeView } from '../shared/api/schemas/bridges.ts';
export type {
  BusSettings,
  BusView,
  EngineSettings,
  EngineView,
} from '../shared/api/schemas/buses.ts';
export type { ChannelSettings, ChannelView } from '../shared/api/schemas/channels.ts';
export type { Definitions } from '../shared/api/schemas/definitions.ts';
export type {
  AliasSettings,
  AliasView,
  DestinationView,
  PolicySettings,
  PolicyView,
  QueueSettings,
  SubscriptionSettings,
  SubscriptionView,
} from '../shared/api/schemas/destinations.ts';
export type { Diagnosis } from '../shared/api/schemas/diagnosis.ts';
export type {
  BrowsedMessage,
  DeadLetter,
  DumpedMessage,
  Stats,
} from '../shared/api/schemas/inspection.ts';
export type { LinkSettings, LinkView } from '../shared/api/schemas/links.ts';
export type { MediationSettings, MediationView } from '../shared/api/schemas/mediations.ts';
export type { PointView } from '../shared/api/schemas/points.ts';
export type { TraceRecord } from '../shared/api/schemas/trace.ts';
export type { TransportSettings, TransportView } from '../shared/api/schemas/transports.ts';
export type { Properties, Property } from '../shared/api/values/property-values.ts';
export type { Reliability } from '../shared/api/values/reliability.ts';
export type { Role } from '../shared/api/values/role-names.ts';
export type { ErrorCode } from '../shared/errors.ts';
export type { BulkOptions, BulkResult } from './admin/bulk.ts';
export type { DestinationAdmin } from './admin/destination.ts';
export { BuswayError } from './admin/error.ts';
export type { Exceptions } from './admin/exceptions.ts';
export type { Listing, Page, PagedListing } from './admin/listing.ts';
export type { Changes, Resource } from './admin/resource.ts';
export type { Engine, MediationPoint, QueuePoint } from './admin/topology.ts';
export type { User } from './admin/user.ts';
export { Busway, type BuswayOptions } from './busway.ts';
export type { Channel, ListenOptions } from './channel.ts';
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
export { type MediatedMessage, type MediationContext, mediationHandler } from './mediation.ts';
export type { Message, NackOptions, ReplyOptions } from './message.ts';
export type { MessageInit } from './outgoing.ts';
export type { ProcessOptions } from './process.ts';
export type { SendOptions } from './producer.ts';
export type { ReceiveOptions } from './source.ts';
export type { Transaction } from './transaction.ts';
