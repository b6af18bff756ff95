// The order of the folders. Each imports only from those before it, and Biome checks that.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';

/** Lowest first. A folder stands for the files directly in it, but for those that have their own place. */
const LAYERS = `
  shared
  shared/ports
  shared/validation
  shared/api/values shared/api/settings shared/api/schemas shared/api/message shared/api/mq
  shared/api/events shared/api/selectors shared/api/definitions
  shared/broker.ts
  shared/records
  shared/catalog
  shared/access
  shared/storage
  shared/messaging/messages shared/messaging/permissions shared/messaging/enqueue
  shared/messaging/failures shared/messaging/replies shared/messaging/routing
  shared/messaging/produce shared/messaging/consume shared/messaging/patterns
  shared/messaging/mq shared/messaging/inbound
  shared/admin/settings shared/admin/inspection shared/admin/definitions
  shared/workers/drains shared/workers/sweep
  shared/operations shared/operations/messages shared/operations/admin
  shared/adapters/webhooks shared/adapters/aws shared/adapters/embedded
  client/admin client
  functions/http functions/mq-rest functions/openapi functions/routes functions/handlers functions
  server server/http server/embedded.ts
  importers/common importers/ems importers/mqsc
  importers/wsadmin/script importers/wsadmin/jacl importers/wsadmin/jython
  importers/wsadmin/commands importers/wsadmin
  infra
  console/api console/ui console/settings console/topology console/messages
  console/destinations console/pages console
  cli cli/console cli/cost cli/definitions cli/migration cli/commands cli/main.ts
`
  .trim()
  .split(/\s+/);

/** What some layers may not import, although it is below them. */
const LIMITS = [
  {
    from: /^(client|console)/,
    to: /^(functions|server|importers|infra|shared\/(?!api|ports|validation))/,
    message: 'The client and the console know only shared/api/ and what is below it.',
  },
  {
    from: /^console/,
    to: /^client$/,
    message: 'Only client/admin/ runs in a browser.',
  },
  {
    from: /^(functions|server)\/[^.]+$/,
    to: /^shared\/(catalog|access|storage|messaging|admin|workers)/,
    message: 'A protocol only translates. Invoke an operation.',
  },
  {
    from: /^(?!shared)/,
    to: /^shared\/messaging/,
    message: 'From outside shared/, invoke an operation.',
  },
  {
    from: /^shared\/adapters/,
    to: /^shared\/(catalog|access|messaging|admin|workers|operations)/,
    message: 'An adapter holds no rule of the broker.',
  },
];

const isFile = (path) => /\.tsx?$/.test(path);
const folderOf = (layer) => (isFile(layer) ? posix.dirname(layer) : layer);

/** The globs of a layer's files, with each path written by `write`. */
function globsOf(layer, write = (path) => path) {
  if (isFile(layer)) return [write(layer)];
  const apart = LAYERS.filter((other) => isFile(other) && folderOf(other) === layer);
  return [
    write(`${layer}/*.ts`),
    write(`${layer}/*.tsx`),
    ...apart.map((file) => `!${write(file)}`),
  ];
}

function overrideFor(layer, index) {
  const asImported = (path) => posix.relative(folderOf(layer), path).replace(/^(?!\.)/, './');
  const objectionTo = (other, otherIndex) =>
    otherIndex > index
      ? `${other} is above ${layer}. The order is in scripts/layers.js.`
      : LIMITS.find(({ from, to }) => from.test(layer) && to.test(other))?.message;
  const patterns = LAYERS.flatMap((other, otherIndex) => {
    const message = objectionTo(other, otherIndex);
    return message ? { group: globsOf(other, asImported), message } : [];
  });
  // Biome compares an import's text, so any other way to spell a path is refused too.
  const known = LAYERS.flatMap((other) => globsOf(other, asImported)).filter(
    (glob) => glob[0] !== '!',
  );
  patterns.push({
    group: [
      './**',
      '../**',
      '!./styles/*.css',
      '!../package.json',
      ...known.map((glob) => `!${glob}`),
    ],
    message: "Import a layer's file by its shortest path, with its own extension.",
  });
  const noRestrictedImports = { level: 'error', options: { patterns } };
  return { includes: globsOf(layer), linter: { rules: { style: { noRestrictedImports } } } };
}

const roots = [...JSON.parse(readFileSync('tsconfig.json', 'utf8')).include, 'console'];
const unlisted = roots
  .flatMap((root) =>
    readdirSync(root, { recursive: true }).map((file) =>
      posix.join(root, file.replaceAll('\\', '/')),
    ),
  )
  .find((file) => isFile(file) && !LAYERS.includes(folderOf(file)));
if (unlisted) throw new Error(`Give ${folderOf(unlisted)} its place in scripts/layers.js.`);

// Biome reads paths from where its settings are.
const SETTINGS = '.layers.json';
writeFileSync(SETTINGS, JSON.stringify({ overrides: LAYERS.map(overrideFor) }));
const { status } = spawnSync(
  `npx biome lint --config-path=${SETTINGS} --only=style/noRestrictedImports ${roots.join(' ')}`,
  { shell: true, stdio: 'inherit' },
);
rmSync(SETTINGS);
process.exitCode = status ?? 1;
