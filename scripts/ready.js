// Makes a checkout ready to run: installs and builds whatever is missing or out of date.
// It uses nothing but Node, since it runs before any package is there.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const SOURCES = [
  'shared',
  'functions',
  'infra',
  'client',
  'server',
  'importers',
  'cli',
  'console',
  'scripts',
];

const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command) {
  // The standard output may belong to a program that reads it, such as the CDK.
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const installedAt = () => changedAt('node_modules/.package-lock.json');
if (installedAt() < changedAt('package-lock.json')) run('npm ci --include=dev');

const sources = SOURCES.flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)),
);
if (changedAt('dist/cli/main.js') < Math.max(installedAt(), ...sources.map(changedAt))) {
  run('node scripts/build.js');
}
