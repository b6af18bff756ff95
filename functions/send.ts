import { awsBroker } from '../shared/adapters/aws/broker.ts';
import { reporting } from '../shared/adapters/aws/telemetry.ts';
import { httpHandler } from './handlers/http.ts';
import { sendRoutes } from './routes/send.ts';

const broker = awsBroker();

export const handler = reporting(broker, httpHandler(broker, sendRoutes));
