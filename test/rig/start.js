import { mkdirSync } from 'node:fs';
import { bootstrap, deploy } from './deploy.js';
import { startLocalStack, startMiniStack } from './emulators.js';
import { isolate } from './environment.js';
import { freePort } from './processes.js';
import { rigFolder } from './python.js';
import { startRecorder } from './recorder.js';

/** Vitest's global set-up. If a rig cannot start, this throws, and the run fails with the reason. */
export default async function start({ provide }) {
  mkdirSync(rigFolder, { recursive: true });
  const port = await freePort();
  const recorder = await startRecorder(port);
  const servers = [recorder];
  const stop = () => {
    for (const server of servers) server.stop();
  };
  try {
    const localStack = await startLocalStack();
    servers.push(localStack);
    const miniStack = await startMiniStack(port, recorder.environment);
    servers.push(miniStack);
    const { BUSWAY_SEED, BUSWAY_MESSAGES, BUSWAY_FLOWS } = process.env;
    isolate(miniStack.url);
    await bootstrap(miniStack.url);
    provide('rig', {
      ...(await deploy(miniStack.url)),
      miniStack: miniStack.url,
      localStack: localStack.url,
      recorder: recorder.url,
      asked: { BUSWAY_SEED, BUSWAY_MESSAGES, BUSWAY_FLOWS },
      pythonBin: miniStack.bin,
    });
    return stop;
  } catch (error) {
    stop();
    throw error;
  }
}
