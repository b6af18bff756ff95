import type { EngineSettings, EngineView } from '../../shared/api/schemas/buses.ts';
import type { PointView } from '../../shared/api/schemas/points.ts';
import type { Connection } from './connection.ts';
import { Resource } from './resource.ts';

export class Engine extends Resource<EngineView, EngineSettings> {
  start(): Promise<EngineView> {
    return this.connection.call({ method: 'POST', path: `${this.path}/start` });
  }

  /** Takes its points out of service, and discards the messages there that are not persistent. */
  stop(): Promise<EngineView> {
    return this.connection.call({ method: 'POST', path: `${this.path}/stop` });
  }
}

export class QueuePoint {
  protected readonly connection: Connection;
  protected readonly path: string;

  constructor(connection: Connection, path: string) {
    this.connection = connection;
    this.path = path;
  }

  modify(settings: Pick<PointView, 'sendAllowed'>): Promise<PointView> {
    return this.connection.call({ method: 'PATCH', path: this.path, body: settings });
  }
}

export class MediationPoint extends QueuePoint {
  /** Also ends a stop on error. */
  start(): Promise<PointView> {
    return this.connection.call({ method: 'POST', path: `${this.path}/start` });
  }

  stop(): Promise<PointView> {
    return this.connection.call({ method: 'POST', path: `${this.path}/stop` });
  }
}
