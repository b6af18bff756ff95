import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { refusal } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { scratchFolder } from '../support/embedded.js';
import { queues, statuses } from '../support/roles.js';
import { test as base } from '../support/users.js';

const test = base.extend({
  async busway({ backend, bus }, use) {
    const folder = scratchFolder();
    const env = { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey };
    const busway = (...args) => runBusway([...args, '--bus', bus.name], { env, cwd: folder.path });
    await use(
      Object.assign(busway, { save: (name, text) => writeFileSync(join(folder.path, name), text) }),
    );
    folder.remove();
  },
});

test('an import reports, goes on past a mistake, and applies without touching the far bus', async ({
  busway,
  bus,
  otherBus,
}) => {
  await otherBus.queue({ maxMessages: 3 }, 'STOCK');
  const lines = [
    'define qlocal(orders) +',
    '\tmaxdepth(7)  ',
    '',
    'DEFINE NONSENSE(',
    `DEFINE QREMOTE(FAR) RNAME(STOCK) RQMNAME('${otherBus.name}')`,
  ];
  busway.save('qm.mqsc', `\uFEFF${lines.join('\r\n')}`);
  const { status, stderr } = await busway(
    'import',
    '--from',
    'mqsc',
    'qm.mqsc',
    '--out',
    'qm.yaml',
  );
  expect([status, ...stderr.split('\n').slice(0, 2)]).toEqual([
    1,
    expect.stringMatching(/kept.* 1 failed/),
    expect.stringMatching(/^qm.mqsc:4: failed/),
  ]);
  expect(await busway('apply', 'qm.yaml', '--delete')).toMatchObject({ status: 0 });
  expect(await Promise.all([bus.at('ORDERS').show(), otherBus.at('STOCK').show()])).toMatchObject([
    { maxMessages: 7 },
    { maxMessages: 3 },
  ]);

  busway.save('wide.mqsc', Buffer.from('DEFINE QLOCAL(Q)', 'utf16le'));
  expect((await busway('import', '--from', 'mqsc', 'wide.mqsc')).stderr).toContain(
    'Save it as UTF-8',
  );
});

test("each vendor's commands change only what they name on a live broker", async ({
  busway,
  bus,
}) => {
  const queue = await bus.queue({ maxMessages: 9 }, 'Q');
  const run = (from, command, ...more) => busway('run', '--from', from, '-c', command, ...more);
  const object = `-bus ${bus.name} -name Q`;
  await run('mqsc', 'ALTER QLOCAL(Q) PROPCTL(NONE)');
  await run('ems', 'addprop queue Q trace');
  await run(
    'wsadmin',
    `AdminTask.modifySIBDestination('[${object} -maxFailedDeliveries 2]')\nAdminConfig.save()`,
  );
  expect((await run('mqsc', 'ALTER QLOCAL(Q) MAXDEPTH(1)', '--dry-run')).stderr).toContain(
    'maxMessages: 9 -> 1',
  );
  expect(
    (await run('wsadmin', `if unknown: sys.exit()\nAdminTask.deleteSIBDestination('[${object}]')`))
      .stderr,
  ).toContain('Nothing was changed.');
  const shown = await queue.show();
  expect(shown).toMatchObject({
    propertyControl: 'NONE',
    trace: 'on',
    maxFailedDeliveries: 2,
    maxMessages: 9,
  });
  expect(
    (await run('wsadmin', `print AdminTask.showSIBDestination('[${object}]')`)).stdout,
  ).toContain(shown.uuid);

  await queue.send('kept');
  expect(await run('mqsc', 'DELETE QLOCAL(Q)')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('holds messages'),
  });
  expect(await run('mqsc', 'DELETE QLOCAL(Q) PURGE')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Purged 1 from Q'),
  });
  expect(await refusal(queue.show())).toMatchObject({ status: 404 });
});

test('a command that is only partly understood takes no message, and shows no password', async ({
  busway,
  bus,
}) => {
  const queue = await bus.queue({}, 'Q');
  await queue.send('kept');
  const commands = [
    ['mqsc', 'DELETE QLOCAL(Q) PURGE(NO)'],
    ['mqsc', 'CLEAR QLOCAL(Q) WHERE(X)'],
    ['ems', 'purge queue Q selector="x=1"'],
    ['mqsc', "DEFINE CHANNEL(C) PASSWORD('hunter2)"],
  ];
  for (const [from, command] of commands)
    expect(await busway('run', '--from', from, '-c', command)).toMatchObject({
      status: 1,
      stderr: expect.not.stringContaining('hunter2'),
    });
  expect(await queue.contents()).toEqual(['kept']);
  busway.save('empty', '\n');
  expect((await busway('import', '--from', 'mqsc', 'empty')).stderr).toContain('no commands');
  expect((await busway('plan', 'empty', '--check')).stderr).toContain('It is empty');
});

test('what a wider name gives is inherited for EMS', async ({ busway, bus }) => {
  for (const command of ['create queue p.q', 'create queue p.* maxRedelivery=3,secure'])
    await busway('run', '--from', 'ems', '-c', command);
  expect(await bus.at('p.q').show()).toMatchObject({ maxFailedDeliveries: 3, secure: true });
});

test("MQ's most specific profile decides, for later queues, through an export and in a later script", async ({
  busway,
  bus,
  user,
}) => {
  const record = (profile, change, verb = 'SET') =>
    `${verb} AUTHREC PROFILE('${profile}') OBJTYPE(QUEUE) GROUP('${bus.name}') ${change}`;
  const lines = [record('APP.PAY*', 'AUTHADD(NONE)'), record('APP.**', 'AUTHADD(GET)')];
  busway.save('qm.mqsc', lines.join('\n'));
  await busway('import', '--from', 'mqsc', 'qm.mqsc', '--out', 'bus.json');
  expect(await busway('apply', 'bus.json')).toMatchObject({ status: 0 });
  const names = ['APP.PAYROLL', 'APP.LEDGER', 'APP.STOCK'];
  const [ann] = await Promise.all([user([], { groups: [bus.name] }), queues(bus, ...names)]);
  const receives = () => statuses(...names.map((name) => ann.at(name).receive()));
  expect(await receives()).toEqual([403, 'ok', 'ok']);

  await busway('run', '--from', 'mqsc', '-c', record('APP.LEDGER', 'AUTHADD(PUT)'));
  expect(await receives()).toEqual([403, 403, 'ok']);
  busway.save('all.yaml', (await busway('export')).stdout);
  await busway('run', '--from', 'mqsc', '-c', record('APP.PAY*', '', 'DELETE'));
  expect(await receives()).toEqual(['ok', 403, 'ok']);
  expect((await busway('plan', 'all.yaml')).stdout).toContain('APP.PAY* profile=true');
  await busway('apply', 'all.yaml');
  expect(await receives()).toEqual([403, 403, 'ok']);
  await ann.grant('receiver', 'APP.>');
  expect(await receives()).toEqual(['ok', 'ok', 'ok']);
});
