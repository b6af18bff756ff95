import { defineConfig } from 'vitest/config';

const patience = { testTimeout: 180_000, hookTimeout: 120_000 };

const stage = (name, groupOrder, include, options) => ({
  test: {
    name,
    include,
    ...patience,
    fileParallelism: false,
    ...options,
    sequence: { groupOrder, ...options?.sequence },
  },
});

/** The same suites against a deployment on the rig, and then what only a deployment can show. */
export default defineConfig({
  test: {
    globalSetup: 'test/rig/start.js',
    projects: [
      // Most of a test's time goes in waiting for leases and caches to lapse.
      stage('behaviour', 1, ['test/{behaviour,contract}/**/*.test.js'], {
        fileParallelism: true,
        maxWorkers: 2,
        maxConcurrency: 3,
        sequence: { concurrent: true },
      }),
      stage('deployment', 2, ['test/aws/*.test.js']),
      // These need the calls of the whole run, and then delete the stack.
      stage('afterwards', 3, ['test/aws/afterwards/*.test.js']),
    ],
  },
});
