import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { runInThisContext } from 'node:vm';
import { buildSync } from 'esbuild';

const ENTRY = `
  export { virtualClock } from './cli/cost/virtual-clock.ts';
  export { httpHandler } from './functions/handlers/http.ts';
  export { allRoutes } from './functions/routes/all.ts';
  export { applied, isAllowed } from './shared/adapters/embedded/item-writes.ts';
  export { MemoryGroupTokens } from './shared/adapters/embedded/memory-group-tokens.ts';
  export { keyOf } from './shared/ports/store.ts';
  export { drain } from './shared/workers/drains/drain.ts';
  export { setUp } from './shared/admin/settings/setup.ts';
  export { sweep } from './shared/workers/sweep/sweep.ts';
  export { allDrainers } from './shared/workers/drains/all.ts';
  export { webhooks } from './shared/adapters/webhooks/webhooks.ts';`;

/** The broker of any checkout. It gets its chance and its network from `outside`, which each program sets anew. */
export function load(checkout) {
  const { outputFiles } = buildSync({
    stdin: { contents: ENTRY, resolveDir: resolve(checkout) },
    bundle: true,
    write: false,
    platform: 'node',
    format: 'cjs',
    define: { 'Math.random': '$outside.random', fetch: '$outside.fetch' },
  });
  const [module, outside, require] = [{}, { random: () => 0.5 }, createRequire(import.meta.url)];
  const crypto = { ...require('node:crypto'), randomUUID: () => outside.randomUUID() };
  runInThisContext(`(module, require, $outside) => {'use strict';${outputFiles[0].text}}`, {
    filename: 'broker',
  })(module, (name) => (name === 'node:crypto' ? crypto : require(name)), outside);
  return { ...module.exports, outside };
}
