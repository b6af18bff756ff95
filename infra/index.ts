export type { Definitions } from '../shared/api/schemas/definitions.ts';
export type { AuthenticationProps } from './authentication.ts';
export { Busway, type BuswayProps } from './busway.ts';
export type { MonitoringProps } from './monitoring.ts';
export { BuswayState, type BuswayStateProps } from './state.ts';
export type { ImportProps, TransportProps } from './transports.ts';
