import { expect } from 'vitest';
import { bodies } from '../support/api.js';
import { afterSweep, comesToHold, eventually, refusal, test } from '../support/behaviour.js';

test('an engine brings its system exception destination, and its retry interval', async ({
  api,
  bus,
}) => {
  expect(await bus.part('engines', 'east', { blockedRetryTimeoutMs: 700 })).toMatchObject({
    state: 'started',
    exceptionDestination: '_SYSTEM.Exception.Destination.east',
  });
  const queue = await bus.queue({ engines: ['east'], maxFailedDeliveries: 1 });
  expect(await queue.show()).toMatchObject({ engines: ['east'], blockedRetryTimeoutMs: 700 });
  await queue.send('poison');
  await queue.nack(await queue.receive());
  expect(await bus.at('_SYSTEM.Exception.Destination.east').depths()).toEqual({
    '_SYSTEM.Exception.Destination.east@east': 1,
  });
  expect((await api.call('GET', `${bus.path}/engines`)).engines).toMatchObject([
    { name: 'main' },
    { name: 'east' },
  ]);
  expect((await refusal(bus.queue({ engines: ['eest'] }, 'other'))).detail).toContain(
    'Did you mean "east"?',
  );
  expect(await refusal(queue.send('x', { engine: 'west' }))).toMatchObject({
    code: 'EngineNotFound',
  });
});

test('a stop takes its points out of service, discards what is not persistent, and restarts counts', async ({
  backend,
  bus,
}) => {
  await bus.engines('east');
  const forgetful = await bus.queue({ engines: ['east'] });
  const mindful = await bus.queue({ engines: ['east'], persistRedeliveryCount: true }, 'mindful');
  const elsewhere = await bus.queue({}, 'elsewhere');
  const fleeting = { body: 'fleeting', reliability: 'RELIABLE_NONPERSISTENT' };
  for (const queue of [forgetful, mindful, elsewhere]) {
    await queue.send(['kept', fleeting]);
    await queue.nack(await queue.receive());
  }
  expect(await bus.engine('east', 'stop')).toMatchObject({ state: 'stopped' });
  expect(await refusal(forgetful.receive())).toMatchObject({ status: 503, code: 'EngineStopped' });
  expect(await forgetful.points()).toMatchObject([{ name: 'orders@east', state: 'engineStopped' }]);
  await afterSweep(backend, async () =>
    expect((await forgetful.stats()).discarded).toEqual({ engineStopped: 1 }),
  );
  await forgetful.send('held');
  expect(await refusal(forgetful.send('local', { engine: 'east' }))).toMatchObject({
    code: 'SendNotAllowed',
  });
  await bus.engine('east', 'start');
  expect(await forgetful.drain()).toMatchObject([
    { body: 'kept', deliveryCount: 1 },
    { body: 'held' },
  ]);
  expect(await mindful.drain()).toMatchObject([{ body: 'kept', deliveryCount: 2 }]);
  expect(await elsewhere.drain()).toMatchObject([
    { body: 'kept', deliveryCount: 2 },
    { body: 'fleeting' },
  ]);
});

test('a topic space has a publication point on every engine, later ones included', async ({
  bus,
}) => {
  const space = await bus.topicSpace();
  const onMain = await space.subscribe('on-main');
  await bus.engines('east');
  const onEast = await space.subscribe('on-east', { engines: ['east'] });
  expect(await space.points()).toMatchObject([
    { name: 'events@main', type: 'publication' },
    { name: 'events@east', type: 'publication' },
  ]);
  expect(await onEast.show()).toMatchObject({
    exceptionDestination: '_SYSTEM.Exception.Destination.east',
  });
  await space.send('first', { engine: 'east' });
  await comesToHold(onMain, ['first']);
  await bus.engine('main', 'stop');
  await space.send('second');
  await comesToHold(onEast, ['first', 'second']);
  await bus.engine('east', 'stop');
  await space.send('held');
  expect(await space.depths()).toEqual({ 'events@main': 1, 'events@east': 0 });
  await bus.engine('main', 'start');
  await comesToHold(onMain, ['first', 'second', 'held']);
});

test('an engine is removed once nothing uses it, and its messages are seen to', async ({
  api,
  backend,
  bus,
}) => {
  await bus.engines('east');
  const remove = (query = '', engine = 'east') =>
    api.call('DELETE', `${bus.path}/engines/${engine}${query}`);
  const space = await bus.topicSpace();
  const queue = await bus.queue({ engines: ['east'] });
  expect(await refusal(remove())).toMatchObject({
    code: 'InUse',
    detail: expect.stringContaining('"orders"'),
  });
  expect((await refusal(remove('', 'main'))).detail).toContain('first engine');
  await queue.delete();
  await bus.at('_SYSTEM.Exception.Destination.east').send('stranded');
  expect(await refusal(remove())).toMatchObject({ code: 'DestinationNotEmpty' });
  await remove('?messages=move');
  await afterSweep(backend, async () => expect(await bus.system.contents()).toEqual(['stranded']));
  expect(await space.show()).toMatchObject({ engines: ['main'] });
  await bus.engines('east');
  expect(bodies(await bus.at('_SYSTEM.Exception.Destination.east').receive())).toEqual([]);
});

test('a topic space keeps its counts of discards when an engine is removed', async ({
  api,
  bus,
}) => {
  await bus.engines('east');
  const space = await bus.topicSpace();
  await space.send('unwanted', { engine: 'east' });
  const isCounted = async () =>
    expect((await space.stats()).discarded).toEqual({ noSubscribers: 1 });
  await eventually(isCounted);
  await api.call('DELETE', `${bus.path}/engines/east`);
  await isCounted();
});
