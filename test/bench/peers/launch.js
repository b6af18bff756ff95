import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

/** Starts a peer on an empty folder, and times it until `firstMessage` has been through it. */
export async function launch(commandIn, firstMessage) {
  const folder = mkdtempSync(join(tmpdir(), 'busway-peer-'));
  const { command, args = [], env } = commandIn(folder);
  const startedAt = performance.now();
  const child = spawn(command, args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, ...env },
    detached: true,
    stdio: 'ignore',
  });
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  async function stop() {
    if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, maxRetries: 5 });
  }
  for (;;) {
    const error = await firstMessage().then(
      () => undefined,
      (cause) => cause,
    );
    if (!error) break;
    if (child.exitCode !== null || performance.now() - startedAt > 60_000) {
      await stop();
      throw new Error(`${command} did not start`, { cause: error });
    }
    await setTimeout(20);
  }
  const ms = performance.now() - startedAt;
  await setTimeout(2000);
  const sizes = String(execFileSync('ps', ['-o', 'rss=', '-g', child.pid]))
    .trim()
    .split(/\s+/);
  return { ms, megabytes: Math.max(...sizes.map(Number)) / 1024, stop };
}
