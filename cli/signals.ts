import { once } from 'node:events';

/** Resolves at the first request to stop. Call it early: until then, a signal ends the process at once. */
export const stopRequested = () =>
  Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
