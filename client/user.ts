import type { KeySettings, KeyView, UserSettings, UserView } from '../shared/api/schemas/access.ts';
import { nameToPath } from '../shared/validation/path-names.ts';
import { type Changes, pages, Resource } from './resource.ts';

export class User extends Resource<UserView, UserSettings> {
  /** The answer has the key itself, which is never shown again. */
  createKey(settings: KeySettings = {}): Promise<KeyView & { key: string }> {
    return this.connection.call({ method: 'POST', path: `${this.path}/keys`, body: settings });
  }

  keys(): AsyncIterable<KeyView> {
    return pages(this.connection, `${this.path}/keys`, 'keys', {});
  }

  modifyKey(id: string, settings: Changes<KeySettings>): Promise<KeyView> {
    return this.connection.call({
      method: 'PATCH',
      path: `${this.path}/keys/${nameToPath(id)}`,
      body: settings,
    });
  }

  revokeKey(id: string): Promise<KeyView> {
    return this.connection.call({ method: 'DELETE', path: `${this.path}/keys/${nameToPath(id)}` });
  }
}
