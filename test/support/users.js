import { randomUUID } from 'node:crypto';
import { busApi, httpApi } from './api.js';
import { test as base } from './behaviour.js';

/**
 * `user(...grants)` makes a user who may connect to the test's bus, and returns that bus as the user sees it. A
 * grant is `[role, destination, fields]`.
 */
export const test = base.extend({
  user: ({ api, backend, bus }, use) =>
    use(async (grants = [], { groups = [], connects = true } = {}) => {
      const user = `user-${randomUUID()}`;
      const path = `/v1/users/${user}`;
      const grant = (role, destination, fields) =>
        api.call('POST', `${bus.path}/grants`, { user, role, destination, ...fields });
      await api.call('PUT', path, { groups });
      const [{ id, key }, ...granted] = await Promise.all([
        api.call('POST', `${path}/keys`),
        ...[...grants, ...(connects ? [['connector']] : [])].map((one) => grant(...one)),
      ]);
      const own = httpApi({ url: backend.url, apiKey: key });
      return {
        ...busApi(own, bus.name),
        api: own,
        user,
        key,
        keyPath: `${path}/keys/${id}`,
        grant,
        granted,
      };
    }),
});
