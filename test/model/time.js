export const HOUR_MS = 3_600_000;
export const START = Date.UTC(2027, 0, 1);

/** Each step begins this long after the last, and the background work that it causes ends within it. */
export const STEP_MS = 30_000;

/** Every duration in a program ends on a half hour, so that with this many steps only a wait makes anything due. */
export const MOST_STEPS = 55;

/** A time, to the step that it falls in. */
export const clockTime = (time) =>
  time ? new Date(time - (time % STEP_MS)).toISOString().slice(9, 19) : undefined;
