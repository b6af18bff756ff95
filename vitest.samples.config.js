import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/{samples,package,conformance}/*.test.js'] },
});
