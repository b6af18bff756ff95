import * as z from 'zod/mini';
import { deploymentOperations } from '../../shared/operations/admin/deployment.ts';
import { NO_INPUT, ON_THE_DEPLOYMENT, operation } from '../../shared/operations/operation.ts';
import { type Route, route } from '../http/route.ts';
import { mqBrowseRoutes } from '../mq-rest/browse.ts';
import { openApiDocument } from '../openapi/document.ts';
import { inspectRoutes } from './inspect.ts';
import { receiveRoutes } from './receive.ts';
import { sendRoutes } from './send.ts';
import { settingsRoutes } from './settings.ts';
import { settleRoutes } from './settle.ts';

/** The one operation that is about HTTP itself. */
const openApi = operation({
  name: 'openApi',
  summary: 'Get this document',
  params: ON_THE_DEPLOYMENT,
  access: 'authenticated',
  input: NO_INPUT,
  output: z.record(z.string(), z.unknown()),
  audit: false,
  run: async (): Promise<Record<string, unknown>> => openApiDocument(allRoutes),
});

/** The routes of each Lambda function. The construct builds the HTTP API from this table. */
export const routesOf = {
  send: sendRoutes,
  receive: receiveRoutes,
  settle: settleRoutes,
  admin: [
    ...inspectRoutes,
    ...settingsRoutes,
    ...mqBrowseRoutes,
    route('GET', '/health', deploymentOperations.health),
    route('GET', '/v1/openapi.json', openApi),
  ],
};

export const allRoutes: Route[] = Object.values(routesOf).flat();
