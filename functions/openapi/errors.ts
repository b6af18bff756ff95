import * as z from 'zod/mini';
import { statusOfCode } from '../../shared/errors.ts';
import type { Refer } from './components.ts';
import { outputSchema } from './json-schema.ts';

const code = z.enum(Object.keys(statusOfCode));

const problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code,
  detail: z.string(),
  lost: z.optional(z.array(z.string())),
  position: z.optional(z.int()),
  offset: z.optional(z.int()),
});

const mqError = z.object({
  error: z.array(
    z.object({
      type: z.literal('rest'),
      msgId: z.string(),
      message: z.string(),
      explanation: code,
      action: z.string(),
      completionCode: z.int(),
      reasonCode: z.int(),
    }),
  ),
});

export const errorResponses = (refer: Refer) => ({
  Problem: {
    description: 'An RFC 9457 problem. `code` is stable, and `detail` gives the remedy.',
    content: {
      'application/problem+json': { schema: refer(outputSchema(problem), 'Problem') },
    },
  },
  MqError: {
    description: "An error as MQ's REST API gives it. `explanation` is a problem's `code`.",
    content: { 'application/json': { schema: refer(outputSchema(mqError), 'MqError') } },
  },
});
