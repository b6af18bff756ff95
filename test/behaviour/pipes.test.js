import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { numbered } from '../support/api.js';
import { test as base, comesToHold, rig } from '../support/behaviour.js';
import { runBusway, spawnBusway } from '../support/command.js';
import { scratchFolder } from '../support/embedded.js';

const test = base.extend({
  async shell({ backend, bus }, use) {
    const folder = scratchFolder();
    const options = {
      cwd: folder.path,
      env: { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey },
    };
    await use({
      path: (name = '') => join(folder.path, name),
      run: (...args) => runBusway([...args, '--bus', bus.name], options),
      start: (...args) => spawnBusway([...args, '--bus', bus.name], options),
    });
    folder.remove();
  },
});

const counts = async (queue) => (await queue.drain()).map(({ deliveryCount }) => deliveryCount);

test('more than one message goes into a pipe only with a word on how to settle', async ({
  bus,
  shell,
}) => {
  const queue = await bus.queue();
  await queue.send(numbered(4));
  for (const many of [['--max', '2'], ['--follow']])
    expect(await shell.run('receive', 'orders', ...many)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/--exec.*--no-ack.*--auto-ack/),
    });
  expect((await shell.run('receive', 'orders', '--auto-ack', '--no-ack')).status).toBe(1);
  expect((await shell.run('receive', 'orders')).stdout).toBe('0\n');
  expect((await shell.run('receive', 'orders', '--max', '2', '--auto-ack')).stdout).toBe('1\n2\n');
  expect(await counts(queue)).toEqual([1]);
});

test('--exec gives a command the body as its input, and never as code', async ({ bus, shell }) => {
  const queue = await bus.queue();
  const body = `'; touch made; "$(touch made)" \`touch made\``;
  const { messages } = await queue.send([body, 'second']);
  const exec = 'echo "$BUSWAY_MESSAGE_ID $BUSWAY_DELIVERY_COUNT"; cat';
  expect(await shell.run('receive', 'orders', '--exec', exec)).toMatchObject({
    status: 0,
    stdout: `${messages[0].id} 1\n${body}`,
  });
  expect(existsSync(shell.path('made'))).toBe(false);
  expect((await shell.run('receive', 'orders', '--exec', 'cat', '--json')).json()).toMatchObject([
    { id: messages[1].id, body: 'second' },
  ]);
  expect(await queue.contents()).toEqual([]);
});

test('a command that fails nacks its own message, and one that cannot run nacks none', async ({
  bus,
  shell,
}) => {
  const queue = await bus.queue();
  await queue.send(['good', 'bad', 'untried']);
  const exec = (command) => shell.run('receive', 'orders', '--max', '3', '--exec', command);
  for (const [command, cause] of [
    [' ', 'Expected a command'],
    ['./missing', 'was not found'],
    ['kill -PIPE $$', 'lost the reader'],
    ['kill -TERM $$', 'was interrupted'],
    ['grep -q good', 'exited with 1'],
  ])
    expect(await exec(command)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(cause),
    });
  expect(await counts(queue)).toEqual([2, 1]);
});

test('a command that fails for want of a reader fails no message', async ({ bus, shell }) => {
  const queue = await bus.queue({ maxFailedDeliveries: 1 });
  await queue.send(numbered(2));
  const child = shell.start('receive', 'orders', '--follow', '--exec', "trap '' PIPE; cat");
  child.stdout.destroy();
  expect((await once(child, 'exit'))[0]).toBe(1);
  expect(await counts(queue)).toEqual([1, 1]);
});

test('--exec stays the exclusive consumer while its command runs', async ({ bus, shell }) => {
  const consumerTimeoutMs = rig ? 4500 : 1500;
  const queue = await bus.queue({
    receiveExclusive: true,
    exclusivePolicy: 'standby',
    consumerTimeoutMs,
  });
  await queue.send('x');
  const child = shell.start(
    'receive',
    'orders',
    '--exec',
    'echo; until [ -e done ]; do sleep 0.1; done',
  );
  await once(child.stdout, 'data');
  const taken = await queue.receive({ consumer: 'standby', waitMs: 2 * consumerTimeoutMs });
  writeFileSync(shell.path('done'), '');
  expect([taken, (await once(child, 'exit'))[0]]).toEqual([[], 0]);
});

test('--follow goes on past a request whose reply is refused', async ({
  bus,
  shell,
  onTestFinished,
}) => {
  const replies = await bus.queue({}, 'replies');
  await bus.queue({ sendAllowed: false }, 'closed');
  const queue = await bus.queue({ maxFailedDeliveries: 2 });
  await queue.send(['closed', 'replies'].map((replyTo) => ({ body: replyTo, replyTo })));
  const child = shell.start('receive', 'orders', '--follow', '--reply', '12.50');
  onTestFinished(() => child.kill('SIGKILL'));
  await comesToHold(replies, ['12.50']);
  const [{ exception }] = await comesToHold(bus.system, ['closed']);
  expect(exception.detail).toContain('The reply was refused');
});

test("a failure's status survives a closed pipe", async ({ bus, shell }) => {
  const destinations = { orders: { exceptionDestination: 'missing' } };
  writeFileSync(shell.path('a.json'), JSON.stringify({ buses: { [bus.name]: { destinations } } }));
  async function statusOf(...args) {
    const child = shell.start(...args);
    child.stdout.destroy();
    child.stderr.destroy();
    return (await once(child, 'exit'))[0];
  }
  expect(await statusOf('apply', 'a.json')).toBe(1);
  expect(await statusOf('plan', 'a.json', '--check')).toBe(2);
  expect(await statusOf('plan', 'a.json')).toBe(0);
  expect(await statusOf('run', '--from', 'mqsc', '-c', 'DEFINE NONSENSE(A)')).toBe(1);
});

test('a failed import overwrites nothing', async ({ shell }) => {
  const files = ['out.yaml', 'report.txt'];
  const texts = () => files.map((name) => readFileSync(shell.path(name), 'utf8'));
  function imports(script, out = files[0]) {
    writeFileSync(shell.path('qm.mqsc'), script);
    return shell.run('import', '--from', 'mqsc', 'qm.mqsc', '--out', out, '--report', files[1]);
  }
  const broken = 'DEFINE QLOCAL(PART)\nDEFINE QLOCAL(';
  expect((await imports(broken)).status).toBe(1);
  expect(texts()[0]).toContain('PART');
  expect((await imports('DEFINE QLOCAL(WHOLE)')).status).toBe(0);
  const whole = texts();
  expect(whole[0]).toContain('WHOLE');
  expect(await imports(broken)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('out.yaml is as it was'),
  });
  expect((await imports('DEFINE QLOCAL(OTHER)', 'missing/out.yaml')).status).toBe(1);
  expect(texts()).toEqual(whole);
  expect(readdirSync(shell.path()).sort()).toEqual(['out.yaml', 'qm.mqsc', 'report.txt']);
});
