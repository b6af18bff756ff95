// Bundles everything into dist/. The AWS SDK goes in too, so what is deployed is what was tested.
import { exec } from 'node:child_process';
import { rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { build } from 'esbuild';

const FUNCTIONS = [
  'send',
  'receive',
  'settle',
  'admin',
  'fan-out',
  'push',
  'import',
  'sweep',
  'setup',
  'define',
];

const common = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // The SDK's ES modules shed what is unused; its default CommonJS does not.
  mainFields: ['module', 'main'],
  external: ['better-sqlite3', 'aws-cdk-lib', 'constructs', 'cdk-nag'],
  logLevel: 'warning',
};

const withRequire = {
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  splitting: true,
};

rmSync('dist', { recursive: true, force: true });

await Promise.all([
  promisify(exec)(
    'npx tsc --noEmit false --noCheck --declaration --emitDeclarationOnly --rootDir . --outDir dist/types',
  ),
  ...FUNCTIONS.map((name) =>
    build({
      ...common,
      ...withRequire,
      entryPoints: { index: `functions/${name}.ts` },
      outdir: `dist/functions/${name}`,
      outExtension: { '.js': '.mjs' },
      minify: true,
    }),
  ),
  build({
    ...common,
    ...withRequire,
    entryPoints: ['infra/app.ts', 'infra/index.ts', 'infra/stacks.ts'],
    outdir: 'dist/infra',
  }),
  build({ ...common, splitting: true, entryPoints: ['client/index.ts'], outdir: 'dist/client' }),
  build({
    entryPoints: ['console/main.tsx', 'console/index.html', 'console/icon.svg'],
    outdir: 'dist/console',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    logLevel: 'warning',
  }),
]);
// Last, because its presence tells ready.js that the build is whole.
await build({ ...common, ...withRequire, entryPoints: ['cli/main.ts'], outdir: 'dist/cli' });
