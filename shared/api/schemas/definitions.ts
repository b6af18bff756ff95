import * as z from 'zod/mini';
import { described, fields, name, optional, prepared } from '../../validation/fields.ts';
import { parse } from '../../validation/parse.ts';
import { deploymentEdit, grantBody, userEdit } from './access.ts';
import { bridgeEdit } from './bridges.ts';
import { busEdit, engineEdit } from './buses.ts';
import { channelEdit } from './channels.ts';
import {
  destinationEdit,
  notOnPolicies,
  notOnSubscriptions,
  policyEdit,
  subscriptionEdit,
} from './destinations.ts';
import { linkEdit } from './links.ts';
import { mediationEdit } from './mediations.ts';
import { transportEdit } from './transports.ts';

type Shape = Record<string, z.ZodMiniType>;

/** The settings of an edit, without the read-only fields that it takes back. */
function settingsOf<S extends Shape, Left extends keyof S>(
  { shape }: { shape: S },
  ...readOnly: Left[]
) {
  const kept = Object.entries(shape).filter(([field]) => !readOnly.includes(field as Left));
  return Object.fromEntries(kept) as Omit<S, Left>;
}

function renamed<T>(entries: T, from: RegExp, to: string): T {
  if (
    typeof entries !== 'object' ||
    !entries ||
    !Object.keys(entries).some((key) => from.test(key))
  )
    return entries;
  return Object.fromEntries(
    Object.entries(entries).map(([key, entry]) => [key.replace(from, to), entry]),
  ) as T;
}

/**
 * A name with nothing behind it, as YAML allows, has the default settings. Zod drops the name `__proto__`, and a plan
 * would then delete what has it, so that passes with one more underscore.
 */
const byName = <T extends z.ZodMiniType>(description: string, entry: T) =>
  optional(
    description,
    prepared(
      (input) => renamed(input, /^__proto__+$/, '$&_'),
      z
        .record(
          name,
          prepared((input) => input ?? {}, entry),
        )
        .check(z.overwrite((output) => renamed(output, /^(__proto__+)_$/, '$1'))),
    ),
  );

const secret = z.optional(
  z.union([
    z.string(),
    fields({
      secret: described('An environment variable or, in the CDK, a key of `secrets`.', name),
    }),
  ]),
);

const subscription = fields(
  settingsOf(subscriptionEdit, 'name', 'uuid', 'owner', 'sources', 'overrides'),
  notOnSubscriptions,
);

const destination = fields({
  ...settingsOf(destinationEdit, 'name', 'uuid', 'sources', 'overrides', 'effective', 'temporary'),
  closedQueuePoints: optional(
    'The engines on which its queue point has `sendAllowed: false`.',
    z.array(name),
  ),
  closedMediationPoints: optional('The same for its mediation points.', z.array(name)),
  subscriptions: byName('Of a topic space.', subscription),
});

const bus = fields({
  ...settingsOf(busEdit, 'name', 'uuid', 'engines'),
  createOnly: optional(
    'For a bus that is defined elsewhere: add what it lacks, and change or delete nothing.',
    z.boolean(),
  ),
  engines: byName(
    '`main` is always there.',
    fields(settingsOf(engineEdit, 'name', 'state', 'exceptionDestination')),
  ),
  policies: byName('By pattern.', fields(settingsOf(policyEdit, 'pattern'), notOnPolicies)),
  transports: byName(
    'Endpoints, functions, queues and event buses.',
    fields({ ...settingsOf(transportEdit, 'name'), secret }),
  ),
  channels: byName('Broadcasts.', fields(settingsOf(channelEdit, 'name'))),
  mediations: byName('Lists of handlers.', fields(settingsOf(mediationEdit, 'name'))),
  links: byName(
    'By what this bus calls the other.',
    fields({ ...settingsOf(linkEdit, 'name', 'queue', 'state', 'reason'), apiKey: secret }),
  ),
  destinations: byName('Queues, topic spaces, aliases and foreign destinations.', destination),
  bridges: byName('Copies between destinations.', fields(settingsOf(bridgeEdit, 'name'))),
  grants: z.optional(z.array(grantBody)),
});

export const definitionsFile = fields({
  $schema: z.optional(z.string()),
  deployment: z.optional(deploymentEdit),
  users: byName(
    'Keys are made apart, since each is shown only once.',
    fields(settingsOf(userEdit, 'name')),
  ),
  buses: byName('`default` is always there.', bus),
});

/** All that an administrator can configure. What is left out has its default. */
export type Definitions = z.output<typeof definitionsFile>;
export type BusDefinition = z.output<typeof bus>;
export type DestinationDefinition = z.output<typeof destination>;
export type SubscriptionDefinition = z.output<typeof subscription>;

export const checkedDefinitions = (given: unknown) =>
  parse(definitionsFile, given ?? {}, 'The definitions');

/** In the draft that editors know best. */
export const definitionsSchema = () =>
  z.toJSONSchema(definitionsFile, { target: 'draft-7', unrepresentable: 'any' });
