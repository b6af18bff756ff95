import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import { described, description, editable, integer, name } from '../../validation/fields.ts';
import { nextPage } from '../../validation/paging.ts';

const busSettings = {
  description,
  mqTopicSpace: described("Where MQ's REST API publishes.", name),
  audit: described(
    'Whether what happens on it is audited. Only an audit administrator changes this.',
    z.boolean(),
  ),
};

const engineSettings = {
  description,
  blockedRetryTimeoutMs: described(
    'How long a queue with no exception destination waits before it retries a poison message.',
    integer(0, limits.delayMs),
  ),
};

export const busView = z.object({
  name: z.string(),
  uuid: z.string(),
  ...busSettings,
  engines: z.array(z.string()),
});

export const engineView = z.object({
  name: z.string(),
  ...engineSettings,
  state: z.enum(['started', 'stopped']),
  exceptionDestination: described('Its system exception destination.', z.string()),
});

export const busEdit = editable(busSettings, busView);
export const engineEdit = editable(engineSettings, engineView);

export const busList = z.object({ buses: z.array(busView), cursor: nextPage });

export type BusView = z.output<typeof busView>;
export type EngineView = z.output<typeof engineView>;
export type BusSettings = Partial<Pick<BusView, keyof typeof busSettings>>;
export type EngineSettings = Partial<Pick<EngineView, keyof typeof engineSettings>>;
