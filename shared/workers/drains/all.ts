import type { Drainer } from './drain.ts';
import { fanOut } from './fan-out.ts';
import { forwarding } from './forward.ts';
import { push } from './push.ts';

/** For a process that does all the background work itself. */
export const allDrainers: Drainer[] = [fanOut, push, forwarding];
