import { awsBroker } from '../shared/aws/broker.ts';
import { reporting } from '../shared/aws/telemetry.ts';
import { httpHandler } from './http/handler.ts';
import { settleRoutes } from './routes/settle.ts';

const broker = awsBroker();

export const handler = reporting(broker, httpHandler(broker, settleRoutes));
