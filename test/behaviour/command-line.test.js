import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { numbered, SYSTEM } from '../support/api.js';
import { test as base } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { noise } from '../support/random.js';

const test = base.extend({
  busway: ({ backend, bus }, use) =>
    use((words, input) => {
      const args = [...(Array.isArray(words) ? words : words.split(' ')), '--bus', bus.name];
      return runBusway(args, {
        input,
        env: { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey },
      });
    }),
});

test('create, modify, show, list and delete', async ({ busway }) => {
  expect(await busway('create queue orders maxFailedDeliveries=3 description=42')).toMatchObject({
    status: 0,
    stdout: 'Created queue orders.\n',
  });
  await busway('create policy > maxMessages=5');
  await busway('modify orders sendAllowed=FALSE maxFailedDeliveries=null exceptionDestination=');
  expect((await busway('show orders --json')).json()).toMatchObject([
    { description: '42', sendAllowed: false, maxFailedDeliveries: 5, exceptionDestination: '' },
  ]);
  expect((await busway('show orders')).stdout).toMatch(/^maxMessages +5 +from policy:>$/m);
  expect((await busway('list')).stdout).toMatch(/^orders +queue +priority +closed +open +42$/m);
  await busway('delete orders');
  expect((await busway('list --json')).json()[0].destinations.map(({ name }) => name)).toEqual([
    SYSTEM,
  ]);
});

test('list refuses a word that it has no use for', async ({ bus, busway }) => {
  await (await bus.topicSpace()).subscribe('audit');
  expect(await busway('list queues events')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('"events"'),
  });
  expect((await busway('list subscriptions events')).stdout).toMatch(/^audit /m);
  await (await bus.topicSpace({}, 'Default.Topic.Space')).subscribe('usual');
  expect((await busway('list subscriptions')).stdout).toMatch(/^usual /m);
});

test('delete spares a destination of another kind than the one named', async ({ bus, busway }) => {
  const queue = await bus.queue();
  await queue.send('payment');
  await bus.alias('front', 'orders');
  expect(await busway('delete alias orders --messages discard')).toMatchObject({
    status: 1,
    stderr: 'busway: "orders" is a queue, not an alias.\n',
  });
  expect(await queue.contents()).toEqual(['payment']);
  expect((await busway('delete alias front')).stdout).toBe('Deleted alias front.\n');
});

test('a refusal is one line on the standard error, and a status of 1', async ({ bus, busway }) => {
  await bus.queue();
  expect(await busway('send ordres hello')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^busway: .*Did you mean "orders"\?\n$/),
  });
  expect(JSON.parse((await busway('create orders --json')).stderr)).toMatchObject({
    code: 'PreconditionFailed',
  });
});

test('send and receive carry text, typed properties and bytes', async ({ bus, busway }) => {
  const queue = await bus.queue();
  await busway(
    'send orders hello --priority 3 -p n=7 -p zip=007 -p ok=true -p big=9007199254740993 -p b:byte=1',
  );
  expect(
    (
      await busway(['receive', 'orders', '--json', '--selector', "n = 7 AND zip = '007' AND ok"])
    ).json(),
  ).toMatchObject([
    {
      body: 'hello',
      priority: 3,
      properties: {
        big: { type: 'long', value: '9007199254740993' },
        b: { type: 'byte', value: '1' },
      },
    },
  ]);
  await busway('send orders', noise(5000));
  expect((await busway('receive orders --raw')).bytes.equals(noise(5000))).toBe(true);
  expect(await queue.stats()).toMatchObject({ depth: 0 });
});

test('send --lines reads a file as people save it', async ({ bus, busway }) => {
  await bus.queue();
  const input = `\uFEFF${numbered(1500).join('\r\n')}\r\n\r\n  \r\n`;
  expect((await busway('send orders --lines', input)).stdout).toBe('Sent 1500 messages.\n');
  expect((await busway('receive orders --max 2000 --auto-ack')).stdout).toBe(
    `${numbered(1500).join('\n')}\n`,
  );
  expect((await busway('send orders --lines', Buffer.from('caf\xe9', 'latin1'))).stderr).toContain(
    'not UTF-8',
  );
});

test('fail a message, find it, and redrive it', async ({ bus, busway }) => {
  const queue = await bus.queue({ maxFailedDeliveries: 1 });
  await queue.send('\u001b[2Jpoison');
  await busway('receive orders --nack declined');
  const { stdout } = await busway(`browse ${SYSTEM}`);
  expect(stdout).toContain('\\u001b[2Jpoison');
  expect(stdout).toMatch(/from orders: .*declined/);
  expect((await busway(`redrive ${SYSTEM} --dry-run`)).stdout).toBe('Would redrive 1 of 1.\n');
  await busway(`redrive ${SYSTEM}`);
  expect((await busway('stats orders')).stdout).toMatch(/^depth +1$/m);
  expect((await busway('purge orders --json')).json()).toMatchObject([{ count: 1 }]);
});

test('a lease outlives the command, for ack, extend or transact to settle', async ({
  bus,
  busway,
}) => {
  const queue = await bus.queue({ receiveExclusive: true });
  const invoices = await bus.queue({}, 'invoices');
  await queue.send(['a', 'b']);
  const [a, b] = (await busway('receive orders --max 2 --no-ack --json --consumer me')).json();
  for (const words of [
    `extend orders ${a.receipt}`,
    `ack orders ${a.receipt}`,
    `transact --ack orders=${b.receipt} --send invoices=paid`,
    'detach orders me',
  ]) {
    expect(await busway(words)).toMatchObject({ status: 0, stderr: '' });
  }
  expect(await queue.receive({ consumer: 'another' })).toEqual([]);
  expect([await queue.contents(), await invoices.contents()]).toEqual([[], ['paid']]);
});

test('--nack with an empty reason still counts a failure', async ({ bus, busway }) => {
  const queue = await bus.queue();
  await queue.send('payment');
  expect((await busway(['receive', 'orders', '--nack', ''])).status).toBe(0);
  expect(await queue.drain()).toMatchObject([{ body: 'payment', deliveryCount: 2 }]);
});

test('--reply answers a batch under strict order, in that order', async ({ bus, busway }) => {
  const replies = await bus.queue({}, 'replies');
  const queue = await bus.queue({ maintainStrictMessageOrder: true });
  const ids = Array.from({ length: 20 }, (_, index) => `request-${index}`);
  await queue.send('needs no reply');
  await queue.send(ids.map((correlationId) => ({ body: '?', correlationId, replyTo: 'replies' })));
  expect(await busway('receive orders --max 21 --reply done')).toMatchObject({ status: 0 });
  expect((await replies.drain()).map(({ correlationId }) => correlationId)).toEqual(ids);
  expect(await queue.stats()).toMatchObject({ depth: 0 });
});

test('one message is counted in the singular', async ({ bus, busway, onTestFinished }) => {
  await bus.queue();
  await bus.queue({}, 'copy');
  expect((await busway('send orders --lines', 'a\n')).stdout).toBe('Sent 1 message.\n');
  const folder = mkdtempSync(join(tmpdir(), 'busway-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'dump.jsonl');
  expect((await busway(['dump', 'orders', '--out', file])).stdout).toBe('Dumped 1 message.\n');
  expect((await busway(['load', 'copy', file])).stdout).toBe('Loaded 1 message.\n');
});

test('each type of destination can be listed alone', async ({ bus, busway }) => {
  await bus.queue();
  await bus.topicSpace();
  await bus.alias('front', 'orders');
  await bus.part('links', 'far', { remoteBus: 'default' });
  await bus.queue({ type: 'foreign', targetBus: 'far' }, 'Default.Topic.Space');
  const names = async (what) => (await busway(`list ${what}`)).stdout.match(/^\S+/gm).slice(1);
  expect(await names('queues')).toEqual([SYSTEM, 'orders']);
  expect(await names('topic-spaces')).toEqual(['events']);
  expect(await names('aliases')).toEqual(['front']);
  expect(await names('foreign')).toEqual(['Default.Topic.Space']);
});

test("a destination's setting on a policy or a subscription is refused as such", async ({
  bus,
  busway,
}) => {
  await bus.topicSpace();
  expect((await busway('create policy x.> mediation=m')).stderr).toBe(
    'busway: The body: A policy cannot have the setting "mediation". Set it on each destination.\n',
  );
  expect((await busway('create subscription events s mediation=m')).stderr).toMatch(
    'A subscription cannot have the setting "mediation".',
  );
  expect((await busway('create policy x.> maxMesages=1')).stderr).toMatch(
    'Did you mean "maxMessages"?',
  );
});

test('a property that is written with a fraction or an exponent is a double', async ({
  bus,
  busway,
}) => {
  const queue = await bus.queue();
  await busway('send orders a -p fraction=15.00 -p exponent=15e0 -p whole=15');
  const selector = 'fraction / 2 = 7.5 AND exponent / 2 = 7.5 AND whole / 2 = 7';
  expect(await queue.receive({ selector })).toHaveLength(1);
});
