import type * as z from 'zod/mini';
import type { Disposal } from '../../shared/admin/settings/tombstone.ts';
import type { Access } from '../../shared/operations/authorize.ts';
import type { Preconditions } from '../../shared/records/edits.ts';
import { checkUnchanged, type Edit, type Versioned } from '../../shared/records/edits.ts';
import { choice, fields, optional } from '../../shared/validation/fields.ts';
import { preconditions, withEtag } from '../http/headers.ts';
import { type Request, route } from '../http/route.ts';

interface Resource<Path extends string, View, Body> {
  path: Path;
  /** As in an operation's id: `Destination`. */
  noun: string;
  access: Record<'show' | 'save' | 'remove', Access>;
  isAlwaysAudited?: true;
  view: z.ZodMiniType<View>;
  edit: z.ZodMiniType<Body>;
  /** Parts a body into its settings, and the read-only fields that must agree with the path. */
  split(
    body: Body,
    params: Request<Path>['params'],
  ): { settings: object; given: object; actual: object };
  /** Spares `show` its search for a near name, where there may be many. */
  exists?(request: Request<Path>): Promise<unknown>;
  show(request: Request<Path>): Promise<Versioned<View>>;
  save(request: Request<Path, unknown, Body>, edit: Edit<object>): Promise<Versioned<View>>;
  /** What may be done with the messages that it holds when it is deleted. */
  disposals?: [Disposal, ...Disposal[]];
  remove?(request: Request<Path>, deletion: Preconditions & { messages?: Disposal }): Promise<View>;
}

export const only = (access: Access) => ({ show: access, save: access, remove: access });

/** `GET`, `PUT`, `PATCH` and `DELETE`, which work alike on everything that has settings. */
export function settingsRoutes<Path extends string, View, Body>(
  resource: Resource<Path, View, Body>,
) {
  const { path, noun, view, disposals, access, isAlwaysAudited, exists, remove } = resource;
  const named = `${/^[AEIOU]/.test(noun) ? 'an' : 'a'} ${noun.toLowerCase()}`;
  const saving = (method: 'PUT' | 'PATCH', verb: string, summary: string) =>
    route({
      method,
      path,
      operationId: verb + noun,
      access: access.save,
      isAlwaysAudited,
      before: async (request) =>
        !exists || (await exists(request))
          ? ((await resource.show(request)).view as object)
          : undefined,
      summary,
      headers: ['If-Match', 'If-None-Match'],
      body: resource.edit,
      answer: view,
      statuses: method === 'PUT' ? [200, 201] : [200],
      async handle(request) {
        const { settings, given, actual } = resource.split(request.body, request.params);
        checkUnchanged(given, actual);
        const edit = { settings, merge: method === 'PATCH', ...preconditions(request.headers) };
        return withEtag(await resource.save(request, edit));
      },
    });
  return [
    route({
      method: 'GET',
      path,
      operationId: `show${noun}`,
      access: access.show,
      summary: `Show the settings of ${named}`,
      answer: view,
      handle: async (request) => withEtag(await resource.show(request)),
    }),
    saving('PUT', 'put', `Set all the settings of ${named}`),
    saving('PATCH', 'modify', `Change some settings of ${named}; null clears one`),
    ...(remove
      ? [
          route({
            method: 'DELETE',
            path,
            operationId: `delete${noun}`,
            access: access.remove,
            isAlwaysAudited,
            summary: `Delete ${named}`,
            headers: ['If-Match'],
            query:
              disposals &&
              fields({
                messages: optional(
                  'What to do with any that it holds. `move` puts them on an exception destination.',
                  choice(disposals),
                ),
              }),
            answer: view,
            handle: async (request) => ({
              answer: await remove(request, {
                ...preconditions(request.headers),
                ...request.query,
              }),
            }),
          }),
        ]
      : []),
  ];
}
