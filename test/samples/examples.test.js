import { join } from 'node:path';
import { build } from 'esbuild';
import { expect } from 'vitest';
import { root } from '../rig/environment.js';
import { run } from '../rig/processes.js';
import { busApi } from '../support/api.js';
import { test } from '../support/behaviour.js';

const example = (name) => join(root, 'examples', name);

const commands = {
  curl: async () => ['sh', example('curl.sh')],
  python: async () => ['python3', example('python.py')],
  java: async () => ['java', example('Example.java')],
  async typescript() {
    // Inside the package, so that it finds "busway".
    const outfile = join(root, '.rig/example.js');
    await build({ entryPoints: [example('typescript.ts')], outfile });
    return [process.execPath, outfile];
  },
};

test.for(Object.keys(commands))(
  'the %s example sends, prints and acknowledges',
  { timeout: 60_000 },
  async (name, { api, backend }) => {
    const [command, ...args] = await commands[name]();
    const { PATH, HOME } = process.env;
    const { stdout } = await run(command, args, {
      env: { PATH, HOME, BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey },
    });
    expect(stdout).toBe('order 4711\n');
    expect(await busApi(api, 'default').at(`example.${name}`).contents()).toEqual([]);
  },
);
