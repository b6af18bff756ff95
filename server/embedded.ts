import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import * as z from 'zod/mini';
import { httpHandler } from '../functions/handlers/http.ts';
import type { Route } from '../functions/http/route.ts';
import { allRoutes } from '../functions/routes/all.ts';
import { isStillInUse } from '../shared/access/administrator-key.ts';
import { generateKey } from '../shared/access/keys.ts';
import { type EmbeddedBroker, embeddedBroker } from '../shared/adapters/embedded/broker.ts';
import { restartEngines } from '../shared/admin/settings/engines.ts';
import { setUp } from '../shared/admin/settings/setup.ts';
import type { Broker } from '../shared/broker.ts';
import { SECOND_MS } from '../shared/limits.ts';
import { type Clock, systemClock } from '../shared/ports/clock.ts';
import { dismissWaiters } from '../shared/storage/long-poll.ts';
import { Background } from './background.ts';
import { readLocal, removeLocal, writeLocal } from './data-folder.ts';
import { metricsRoute } from './http/metrics-route.ts';
import { HttpServer } from './http/server.ts';
import { timeSlices } from './time-slices.ts';

export interface EmbeddedOptions {
  host: string;
  port: number;
  folder: string;
  /** Without one, the folder's `admin.key` is used, and made if need be. */
  administratorKey?(): string;
  /** The hosts that transports may reach. */
  allowedHosts?: string[];
  /** Lets callers without a key use the destinations that are not `secure`. */
  allowAnonymous?: boolean;
  clock?: Clock;
}

export interface EmbeddedServer {
  url: string;
  broker: Broker;
  /** Answers the requests under way, and then lets go of the folder. */
  close(): Promise<void>;
}

const SWEEP_EVERY_MS = SECOND_MS / 2;

/** A server lives long enough to gain from compiling a schema. On Lambda the compiler would slow each cold start. */
function compiled(route: Route): Route {
  const { body, operation } = route;
  if (typeof body !== 'object') return route;
  return { ...route, operation: { ...operation, input: z.lazy(() => z.compile(operation.input)) } };
}

/** Leaves a key that works in the folder's `admin.key`, or none. */
async function setUpIn(folder: string, broker: Broker, given: string | undefined): Promise<void> {
  const left = readLocal(folder, 'admin.key');
  if (given) {
    await setUp(broker, given);
    if (left !== given) removeLocal(folder, 'admin.key');
    return;
  }
  const key = left && (await isStillInUse(broker, left)) ? left : generateKey();
  if (key !== left) writeLocal(folder, 'admin.key', key);
  await setUp(broker, key, 'folder');
}

export async function startEmbedded(options: EmbeddedOptions): Promise<EmbeddedServer> {
  const { host, port, folder, clock = systemClock } = options;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const background = new Background();
  const broker: EmbeddedBroker = embeddedBroker(
    folder,
    clock,
    {
      publish: async (event) => background.wake(broker, event),
    },
    options.allowedHosts,
    options.allowAnonymous,
  );
  broker.giveWay = timeSlices();

  const server = new HttpServer(httpHandler(broker, [...allRoutes.map(compiled), metricsRoute]));
  try {
    // A port that is taken must not count as a restart, so the socket comes first.
    await once(server.socket.listen(port, host), 'listening');
    await restartEngines(broker);
    await setUpIn(folder, broker, options.administratorKey?.());
  } catch (error) {
    server.socket.close();
    await broker.close();
    throw error;
  }
  server.open();
  const timer = setInterval(() => background.wake(broker, { type: 'WorkDue' }), SWEEP_EVERY_MS);

  const address = server.socket.address() as AddressInfo;
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${address.port}`,
    broker,
    async close() {
      clearInterval(timer);
      await server.drain(() => dismissWaiters(broker));
      await background.stop();
      await broker.close();
    },
  };
}
