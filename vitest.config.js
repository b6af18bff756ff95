import { defineConfig } from 'vitest/config';

/** All that needs only Node: the behaviour and contract suites run against the embedded broker. */
export default defineConfig({
  test: {
    include: [
      'test/{unit,behaviour,contract,embedded,budgets,faults,simulation,model,infra}/**/*.test.js',
    ],
    // The default leaves a core idle, and on two that is half of them.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
