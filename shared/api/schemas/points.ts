import * as z from 'zod/mini';
import { described, fields, optional } from '../../validation/fields.ts';

const sendAllowed = described(
  'If false, new messages go to other points, or are held.',
  z.boolean(),
);

export const pointView = z.object({
  name: described('NAME@ENGINE.', z.string()),
  engine: z.string(),
  type: z.enum(['queue', 'publication', 'mediation']),
  sendAllowed,
  state: described(
    'It is draining once it is no longer among the engines. A mediation point is waiting while it retries.',
    z.enum(['started', 'draining', 'engineStopped', 'stopped', 'stoppedOnError', 'waiting']),
  ),
  reason: optional('Why it is waiting, or has stopped on error.', z.string()),
});

export const pointEdit = fields({ sendAllowed });
export const pointList = z.object({ points: z.array(pointView) });

export type PointView = z.output<typeof pointView>;
