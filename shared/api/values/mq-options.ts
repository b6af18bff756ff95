import * as z from 'zod/mini';
import { choice, fromQuery, optional } from '../../validation/fields.ts';

export const propertyControls = [
  'NONE',
  'ALL',
  'COMPAT',
  'MQ_COMPAT',
  'FORCE',
  'V6COMPAT',
] as const;

export const propertyMode = optional(
  "How to deliver properties. Default `asQueue`: as the queue's `propertyControl` says.",
  choice(['asQueue', 'inHandle', 'forceRfh2', 'none', 'compatibility']),
);

const HANDLE = 'Whether the consumer reads the `properties` field. Default true.';

export const presentation = { propertyMode, messageHandle: optional(HANDLE, z.boolean()) };

export const presentationQuery = {
  propertyMode,
  messageHandle: optional(HANDLE, fromQuery(z.boolean())),
};

/** A stored copy keeps its index here. It shares its publication's payload, so what that adds is made on reading. */
export const publishProperties = ['NONE', 'MSGPROP', 'RFH2', 'COMPAT'] as const;
