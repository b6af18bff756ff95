import type { Job } from '../../storage/due-work.ts';

/** What takes a job's place in the list: itself later, the rest of it, or nothing. */
export type NextJob = { job: Job; at: number } | undefined;
