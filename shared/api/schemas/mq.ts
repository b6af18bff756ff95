import * as z from 'zod/mini';
import { choice, optional } from '../../validation/fields.ts';
import type { propertyControls, propertyMode } from '../values/mq-options.ts';

export const targetClient = optional(
  '`MQ` strips the properties, and any MQRFH2, for good.',
  choice(['JMS', 'MQ']),
);

export const mqFormat = optional(
  "MQ's name for what the body is. With `MQHRF2` or `MQHRF`, it starts with that header.",
  z.string().check(z.regex(/^[ -~]{0,8}$/, { error: 'Expected up to 8 ASCII characters.' })),
);

export type PropertyControl = (typeof propertyControls)[number];
export type Presentation = {
  propertyMode?: z.output<typeof propertyMode>;
  messageHandle?: boolean;
};
