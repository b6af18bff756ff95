import * as z from 'zod/mini';
import { audited } from '../http/audited.ts';
import { type Route, route } from '../http/route.ts';
import { mqBrowseRoutes } from '../mq-rest/browse.ts';
import { openApiDocument } from '../openapi/document.ts';
import { accessRoutes } from './access.ts';
import { busRoutes } from './buses.ts';
import { definitionRoutes } from './definitions.ts';
import { destinationRoutes } from './destinations.ts';
import { inspectRoutes } from './inspect.ts';
import { journalRoutes } from './journals.ts';
import { busPartRoutes } from './parts.ts';
import { receiveRoutes } from './receive.ts';
import { sendRoutes } from './send.ts';
import { settleRoutes } from './settle.ts';
import { subscriptionRoutes } from './subscriptions.ts';
import { topologyRoutes } from './topology.ts';

const aboutRoutes = [
  route({
    method: 'GET',
    path: '/health',
    operationId: 'health',
    summary: 'Check that the broker answers',
    access: 'anyone',
    answer: z.object({ status: z.literal('ok') }),
    handle: async () => ({ answer: { status: 'ok' as const } }),
  }),
  route({
    method: 'GET',
    path: '/v1/openapi.json',
    operationId: 'openApi',
    access: 'authenticated',
    summary: 'Get this document',
    answer: z.record(z.string(), z.unknown()),
    handle: async () => ({ answer: openApiDocument(allRoutes) }),
  }),
];

/** The routes of each Lambda function. The construct builds the HTTP API from this table. */
export const routesOf = {
  send: sendRoutes,
  receive: receiveRoutes,
  settle: settleRoutes,
  admin: [
    ...inspectRoutes,
    ...destinationRoutes,
    ...subscriptionRoutes,
    ...busRoutes,
    ...busPartRoutes,
    ...topologyRoutes,
    ...definitionRoutes,
    ...accessRoutes,
    ...journalRoutes,
    ...mqBrowseRoutes,
    ...aboutRoutes,
  ].map(audited),
};

export const allRoutes: Route[] = Object.values(routesOf).flat();
