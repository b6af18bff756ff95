import type { Connection } from './connection.ts';

/** Null clears a setting. */
export type Changes<Settings> = { [Name in keyof Settings]?: Settings[Name] | null };

/** Something on the broker that has settings: a bus, an engine, a queue, a policy and so on. */
export class Resource<View, Settings> {
  protected readonly connection: Connection;
  protected readonly path: string;
  readonly #implied: object;

  constructor(connection: Connection, path: string, implied: object = {}) {
    this.#implied = implied;
    this.connection = connection;
    this.path = path;
  }

  /** Its settings, defaults included. */
  show(): Promise<View> {
    return this.connection.call({ method: 'GET', path: this.path });
  }

  /** Rejects with `PreconditionFailed` if it exists. */
  create(settings: Changes<Settings> = {}): Promise<View> {
    const headers = { 'if-none-match': '*' };
    return this.connection.call({
      method: 'PUT',
      path: this.path,
      body: this.prepared(settings),
      headers,
    });
  }

  /** Creates it, or replaces all of its settings. */
  put(settings: Changes<Settings> = {}): Promise<View> {
    return this.connection.call({ method: 'PUT', path: this.path, body: this.prepared(settings) });
  }

  /** Changes only the settings given. */
  modify(settings: Changes<Settings>): Promise<View> {
    return this.connection.call({
      method: 'PATCH',
      path: this.path,
      body: this.prepared(settings),
    });
  }

  /** A queue that holds messages is deleted only if told what to do with them. */
  delete(options: { messages?: 'discard' | 'move' } = {}): Promise<View> {
    return this.connection.call({ method: 'DELETE', path: this.path, query: options });
  }

  /** Adds what the caller need not spell out. */
  protected prepared(settings: Changes<Settings>): object {
    return { ...this.#implied, ...settings };
  }
}
