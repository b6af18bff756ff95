import { attempt, expectedAt, insist } from './callers.js';
import { AFTER_CHANGES, CHANGES, RESTARTED, settingsOf } from './topology.js';

export async function keepChanging(run, place) {
  while (run.isSending) {
    const change = run.dice.pick(CHANGES);
    // Some of these do not go together, such as strict order and several points.
    await attempt(run, () => place.queue.modify(change), ['Unavailable', 'InvalidRequest']);
    await run.time.sleep(run.dice.below(500));
  }
  await insist(run, () => place.queue.modify(AFTER_CHANGES));
}

export async function subscribeLate(run, place) {
  await run.time.sleep(500);
  const { ended } = await insist(run, () =>
    run.api.call('PUT', place.queue.path, settingsOf(place)),
  );
  place.confirmedAt = ended;
}

export async function keepRestarting(run) {
  while (run.isSending) {
    await run.time.sleep(run.dice.below(2000));
    run.history.stops.push(await insist(run, () => run.bus.engine(RESTARTED, 'stop')));
    await run.time.sleep(run.dice.below(1000));
    await insist(run, () => run.bus.engine(RESTARTED, 'start'));
  }
}

export async function keepDeleting(run, place) {
  const expected = expectedAt(place);
  while (run.isSending) {
    await run.time.sleep(run.dice.below(3000));
    await insist(
      run,
      () => place.queue.delete('?messages=move'),
      () => true,
      expected,
    );
    await insist(run, () => run.api.call('PUT', place.queue.path, settingsOf(place)));
  }
}

/** Makes a user who may send to one queue and receive from it, and returns requests that must be refused. */
export async function forbiddenRequests(api, bus) {
  const { path } = await bus.queue({}, 'guarded');
  await api.call('PUT', '/v1/users/clerk', {});
  const { key } = await api.call('POST', '/v1/users/clerk/keys', {});
  const grant = (role, destination) => ({ user: 'clerk', role, destination });
  for (const one of [grant('connector'), grant('sender', 'guarded'), grant('receiver', 'guarded')])
    await api.call('POST', `${bus.path}/grants`, one);
  const as = (authorization, ...request) => ({ request, headers: { authorization } });
  return [
    as('', 'POST', `${path}/messages`, { messages: [{ body: 'x' }] }),
    as(`Bearer ${key}x`, 'POST', `${path}/receive`, {}),
    as(`Bearer ${key}`, 'PATCH', path, { description: 'Changed.' }),
    as(`Bearer ${key}`, 'POST', `${path}/purge`, {}),
    as(`Bearer ${key}`, 'POST', `${bus.path}/grants`, grant('sender', 'dead')),
  ];
}

export async function keepTrying(run, requests) {
  const expected = ['Unavailable', 'Unauthenticated', 'Forbidden'];
  while (run.isSending) {
    for (const { request, headers } of requests) {
      const { answer } = await attempt(run, () => run.api.call(...request, headers), expected);
      if (answer) run.history.admitted.push(request.slice(0, 2).join(' '));
    }
    await run.time.sleep(1000);
  }
}
