import pLimit from 'p-limit';
import type { GrantView, UserView } from '../schemas/access.ts';
import type { Definitions } from '../schemas/definitions.ts';
import { wholeList } from '../values/cursors.ts';
import { BUS } from '../values/paths.ts';
import type { Item } from './items.ts';
import { grantItem } from './items.ts';

export interface ApiCall {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** As in the OpenAPI document. */
  path: string;
  params?: Record<string, string | undefined>;
  query?: Record<string, string | number | undefined>;
  body?: object;
}

/** The broker's own routes, over HTTP or in process. So definitions meet every check, role and audit that a person does. */
export type Administration = (operation: ApiCall) => Promise<Record<string, unknown>>;

export const codeOf = (error: unknown) => (error as { code?: string }).code;

/** A handler for a failed call, which gives this in place of what is not there. */
export const ifMissing =
  <T>(value: T) =>
  (error: unknown): T => {
    if (!codeOf(error)?.endsWith('NotFound')) throw error;
    return value;
  };

const listed = <T>(
  call: Administration,
  field: string,
  { query, ...list }: Omit<ApiCall, 'method'>,
) =>
  wholeList<T>(field, (cursor) =>
    call({ ...list, method: 'GET', query: { ...query, limit: 1000, cursor } }),
  );

export const busNames = async (call: Administration) =>
  (await listed<{ name: string }>(call, 'buses', { path: '/v1/buses' })).map(({ name }) => name);

/** Nothing, if there is no such bus. */
export async function itemsOnBus(call: Administration, bus: string): Promise<Item[]> {
  const read = (topicSpace?: string) =>
    listed<Item>(call, 'items', {
      path: `${BUS}/definitions`,
      params: { bus },
      query: { topicSpace },
    });
  const items = await read().catch((error) => {
    if (codeOf(error) !== 'BusNotFound') throw error;
    return [];
  });
  if (items.length === 0) return [];
  const spaces = items.filter(({ settings }) => settings.type === 'topicSpace');
  const subscriptions = await pLimit(8).map(spaces, ({ name }) => read(name));
  return [...items, ...subscriptions.flat(), ...(await grantsOnBus(call, bus))];
}

export async function grantsOnBus(call: Administration, bus: string): Promise<Item[]> {
  const grants = await listed<GrantView>(call, 'grants', {
    path: `${BUS}/grants`,
    params: { bus },
  });
  return grants.map(({ id, ...grant }) => grantItem(bus, grant));
}

export async function userItems(call: Administration): Promise<Item[]> {
  const users = await listed<UserView>(call, 'users', { path: '/v1/users' });
  return users.map(({ name, ...settings }) => ({ kind: 'user', name, settings }));
}

async function deploymentItems(call: Administration): Promise<Item[]> {
  return [
    {
      kind: 'deployment',
      name: '',
      settings: await call({ method: 'GET', path: '/v1/deployment' }),
    },
  ];
}

/** Only what the definitions speak of, so that the administrator of one bus needs no other right. */
export async function itemsGovernedBy(
  call: Administration,
  { deployment, users, buses = {} }: Definitions,
): Promise<Item[]> {
  const lists = await Promise.all([
    deployment ? deploymentItems(call) : [],
    users ? userItems(call) : [],
    ...Object.keys(buses).map((bus) => itemsOnBus(call, bus)),
  ]);
  return lists.flat();
}
