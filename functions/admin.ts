import { awsBroker } from '../shared/aws/broker.ts';
import { reporting } from '../shared/aws/telemetry.ts';
import { httpHandler } from './http/handler.ts';
import { allRoutes, routesOf } from './routes/all.ts';

const broker = awsBroker();

export const handler = reporting(broker, httpHandler(broker, routesOf.admin, allRoutes));
