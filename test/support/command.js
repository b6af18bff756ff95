import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer, text } from 'node:stream/consumers';
import { root } from '../rig/environment.js';

/** Starts the built command, with none of the caller's own settings. */
export function spawnBusway(args, { env, cwd } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('BUSWAY_'));
  return spawn(process.execPath, [join(root, 'bin/busway.js'), ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
  });
}

export async function runBusway(args, { input, ...options } = {}) {
  const child = spawnBusway(args, options);
  child.stdin.on('error', () => {}).end(input);
  const [bytes, stderr, [status]] = await Promise.all([
    buffer(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ]);
  const stdout = bytes.toString();
  return {
    status,
    bytes,
    stdout,
    stderr,
    json: () =>
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

/** Runs `busway serve` on a free port, and resolves once it listens. */
export async function serve(args, options) {
  const child = spawnBusway(['serve', '--port', '0', '--json', ...args], options);
  const exited = once(child, 'exit');
  const failed = text(child.stderr).then((reason) => [JSON.stringify({ reason })]);
  const [line] = await Promise.race([
    once(createInterface({ input: child.stdout }), 'line'),
    failed,
  ]);
  const { reason, ...started } = JSON.parse(line);
  if (reason !== undefined) throw new Error(reason);
  return {
    ...started,
    pid: child.pid,
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
