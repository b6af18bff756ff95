// Is loaded into a server. It notes the main thread's CPU time between the turns of its event loop,
// which other processes on the machine do not lengthen.
import { appendFileSync, readFileSync } from 'node:fs';

const cpuMs = () => Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8'), 10) / 1e6;

let last = cpuMs();
setInterval(() => {
  const now = cpuMs();
  if (now - last > 5) appendFileSync(process.env.BUSWAY_STALLS, `${now - last}\n`);
  last = now;
}, 2).unref();
