import type * as z from 'zod/mini';
import type { Disposal } from '../admin/settings/tombstone.ts';
import { checkUnchanged, type Edit, type Preconditions, type Versioned } from '../records/edits.ts';
import { choice, fields, optional } from '../validation/fields.ts';
import type { Access } from './access.ts';
import { ofChange, ofDeletion } from './audit-details.ts';
import { type Call, NO_INPUT, type Operation, operation } from './operation.ts';

export type Deletion = Preconditions & { messages?: Disposal };

interface Resource<Params, View, Input> {
  /** As in an operation's name: `Destination`. */
  noun: string;
  params: Operation<Params>['params'];
  access: Record<'show' | 'save' | 'remove', Access>;
  isAlwaysAudited?: true;
  view: z.ZodMiniType<View>;
  edit: z.ZodMiniType<Input>;
  /** Parts an edit into its settings, and the read-only fields that must agree with the params. */
  split(input: Input, params: Params): { settings: object; given: object; actual: object };
  /** Spares `show` its search for a near name, where there may be many. */
  exists?(call: Call<Params>): Promise<unknown>;
  show(call: Call<Params>): Promise<Versioned<View>>;
  save(call: Call<Params, Input>, edit: Edit<object>): Promise<Versioned<View>>;
  /** What may be done with the messages that it holds when it is deleted. */
  disposals?: [Disposal, ...Disposal[]];
  remove?(call: Call<Params>, deletion: Deletion): Promise<View>;
}

export interface SettingsOperations {
  view: z.ZodMiniType;
  show: Operation<unknown, unknown, Versioned<unknown>>;
  put: Operation<unknown, unknown, Versioned<unknown>>;
  modify: Operation<unknown, unknown, Versioned<unknown>>;
  remove?: Operation;
}

export const only = (access: Access) => ({ show: access, save: access, remove: access });

const deletionInput = (disposals: [Disposal, ...Disposal[]]) =>
  fields({
    messages: optional(
      'What to do with any that it holds. `move` puts them on an exception destination.',
      choice(disposals),
    ),
  });

/** Showing, setting, changing and deleting, which work alike on everything that has settings. */
export function settingsOperations<Params, View extends object, Input>(
  resource: Resource<Params, View, Input>,
): SettingsOperations {
  const {
    noun,
    params,
    view,
    disposals,
    access,
    isAlwaysAudited: always,
    exists,
    show,
    remove,
  } = resource;
  const named = `${/^[AEIOU]/.test(noun) ? 'an' : 'a'} ${noun.toLowerCase()}`;

  const saving = (verb: 'put' | 'modify', summary: string) =>
    operation<Params, Input, Versioned<View>>({
      name: verb + noun,
      summary,
      params,
      access: access.save,
      input: resource.edit,
      audit: {
        always,
        before: async (call) =>
          !exists || (await exists(call)) ? (await show(call)).view : undefined,
        details: (input, saved, before) => ofChange(input, saved.view, before),
      },
      async run(call) {
        const { settings, given, actual } = resource.split(call.input, call.params);
        checkUnchanged(given, actual);
        return resource.save(call, {
          settings,
          merge: verb === 'modify',
          ...call.options.preconditions,
        });
      },
    });

  return {
    view,
    show: operation({
      name: `show${noun}`,
      summary: `Show the settings of ${named}`,
      params,
      access: access.show,
      input: NO_INPUT,
      audit: false,
      run: show,
    }),
    put: saving('put', `Set all the settings of ${named}`),
    modify: saving('modify', `Change some settings of ${named}; null clears one`),
    remove:
      remove &&
      operation<Params, { messages?: Disposal }, View>({
        name: `delete${noun}`,
        summary: `Delete ${named}`,
        params,
        access: access.remove,
        input: disposals ? deletionInput(disposals) : NO_INPUT,
        output: view,
        audit: { always, details: ofDeletion },
        run: (call) => remove(call, { ...call.options.preconditions, ...call.input }),
      }),
  };
}
