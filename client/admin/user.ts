import type {
  KeySettings,
  KeyView,
  UserSettings,
  UserView,
} from '../../shared/api/schemas/access.ts';
import { nameToPath } from '../../shared/validation/path-names.ts';
import type { Listing } from './listing.ts';
import { listing } from './listing.ts';
import { type Changes, Resource } from './resource.ts';

export class User extends Resource<UserView, UserSettings> {
  readonly #keys = `${this.path}/keys`;

  /** The answer has the key itself, which is never shown again. */
  createKey(settings: KeySettings = {}): Promise<KeyView & { key: string }> {
    return this.connection.call({ method: 'POST', path: this.#keys, body: settings });
  }

  keys(): Listing<KeyView> {
    return listing(this.connection, this.#keys, 'keys', {});
  }

  modifyKey(id: string, settings: Changes<KeySettings>): Promise<KeyView> {
    return this.connection.call({
      method: 'PATCH',
      path: this.#keyPath(id),
      body: settings,
    });
  }

  revokeKey(id: string): Promise<KeyView> {
    return this.connection.call({ method: 'DELETE', path: this.#keyPath(id) });
  }

  #keyPath(id: string): string {
    return `${this.#keys}/${nameToPath(id)}`;
  }
}
