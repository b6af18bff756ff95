import { defineConfig } from 'vitest/config';

/** The console in Chromium, against the built `busway serve` and `busway console`. */
export default defineConfig({
  test: {
    include: ['test/browser/**/*.test.js'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000 } },
  },
});
