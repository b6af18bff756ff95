import type { Diagnosis, DiagnosisQuery } from '../../shared/api/schemas/diagnosis.ts';
import type { BrowsedMessage, BrowseQuery, Stats } from '../../shared/api/schemas/inspection.ts';
import { type BulkOptions, type BulkResult, postInBulk } from './bulk.ts';
import type { Connection } from './connection.ts';
import { Exceptions } from './exceptions.ts';
import { listing } from './listing.ts';
import { messagesPath, type Origin, sourcePath } from './paths.ts';
import { Resource } from './resource.ts';

/** What an operator does with whatever holds messages: a destination or a subscription. */
export class SourceAdmin<View, Settings> extends Resource<View, Settings> {
  readonly name: string;
  /** Its own dead letters. A role here is enough, wherever they are. */
  readonly exceptions: Exceptions;

  constructor(connection: Connection, busPath: string, origin: Origin, implied?: object) {
    super(connection, sourcePath(busPath, origin), implied);
    this.name = origin.subscription ?? origin.destination;
    this.exceptions = new Exceptions(connection, this.path);
  }

  /** Yields messages, to any depth, without taking them. `limit` is the size of a page. */
  browse(options: Omit<BrowseQuery, 'cursor'> = {}) {
    return listing<BrowsedMessage>(this.connection, messagesPath(this.path), 'messages', options);
  }

  /** Says why messages are not moving. With a selector and an id, it also says which clause fails. */
  diagnose(query: DiagnosisQuery = {}): Promise<Diagnosis> {
    return this.connection.call({ method: 'GET', path: `${this.path}/diagnosis`, query });
  }

  stats(): Promise<Stats> {
    return this.connection.call({ method: 'GET', path: `${this.path}/stats` });
  }

  /** Discards the chosen messages, or all. */
  purge(options: BulkOptions = {}): Promise<BulkResult> {
    return postInBulk(this.connection, this.path, 'purge', options);
  }

  /** Returns the chosen messages, or all, from this exception destination to their origins. */
  redrive(options: BulkOptions = {}): Promise<BulkResult> {
    return postInBulk(this.connection, this.path, 'redrive', options);
  }
}
