import { expect, test } from 'vitest';
import { apply } from '../../shared/api/definitions/apply.ts';
import { itemsOf } from '../../shared/api/definitions/items.ts';
import { normalised } from '../../shared/api/definitions/normal-form.ts';
import { plan } from '../../shared/api/definitions/plan.ts';

/** Applies one file over another, and gives the changes that are accepted, in order. */
async function requestsOf(before, after, { refused, applier } = {}) {
  const fileOf = ({ users, ...bus }) => ({ users, buses: { b: bus } });
  const stored = itemsOf(fileOf(before)).map(normalised);
  const { steps } = plan(stored, fileOf(after), { deletes: () => true, secrets: {} });
  const requests = [];
  async function call({ method, params, body }) {
    if (method === 'GET') return { depth: 0 };
    const { add, remove, ...settings } = body ?? {};
    const name = Object.values(params).at(-1);
    const terms = Object.entries(settings).map(([setting, value]) => `${setting}=${value}`);
    const grants = (add ?? remove)?.map((grant) => Object.values(grant).join(' '));
    const request = grants
      ? `${add ? 'grant' : 'revoke'} ${grants.join(', ')}`
      : [method, name, ...terms].join(' ');
    if (refused && request.endsWith(refused))
      throw Object.assign(new Error('Refused'), { code: 'Forbidden' });
    requests.push(request);
    return {};
  }
  await apply(call, steps, stored, { applier });
  return requests;
}

const events = (subscriptions, settings) => ({
  destinations: { events: { type: 'topicSpace', subscriptions, ...settings } },
});
const grant = (group, role, destination, more) =>
  JSON.parse(JSON.stringify({ group, role, destination, ...more }));
const evicting = { maxMessages: 1, overflowPolicy: 'discardOld' };

// In each, a request is safe only after all of those before it.
const cases = {
  'limits are set from the inside out': [
    events({ s: {} }),
    { policies: { '>': evicting }, ...events({ s: { maxMessages: 9 } }, { maxMessages: 5 }) },
    [
      'PATCH s maxMessages=9',
      'PATCH events maxMessages=5',
      'PUT > maxMessages=1',
      'PATCH > overflowPolicy=discardOld',
    ],
  ],
  'limits are cleared from the outside in': [
    { policies: { '>': evicting }, ...events({ s: { maxMessages: 9 } }, { maxMessages: 5 }) },
    events({ s: {} }),
    ['DELETE >', 'PATCH events maxMessages=null', 'PATCH s maxMessages=null'],
  ],
  'a limit is lowered once nothing is discarded for it': [
    { policies: { q: { overflowPolicy: 'discardOld' } }, destinations: { q: {} } },
    { policies: { q: {} }, destinations: { q: { maxMessages: 1 } } },
    ['PATCH q overflowPolicy=null', 'PATCH q maxMessages=1'],
  ],
  'autoCreate comes after the names that the file defines': [
    { destinations: { q: {} } },
    {
      policies: { '>': { autoCreate: true } },
      destinations: { q: {}, a: { type: 'alias', target: 'q' } },
    },
    ['PUT >', 'PUT a type=alias target=q', 'PATCH > autoCreate=true'],
  ],
  'a subscription narrows after a new one takes over': [
    events({ all: { topic: 'orders//.' } }),
    events({ all: { topic: 'orders/us' }, eu: { topic: 'orders/eu' } }),
    ['PUT eu topic=orders/eu', 'PATCH all topic=orders/us'],
  ],
  'a subscription narrows after another widens': [
    events({ a: { topic: 'orders//.' }, b: { topic: 'orders/*' } }),
    events({ a: { topic: 'orders/*' }, b: { topic: 'orders//.' } }),
    ['PATCH b topic=orders//.', 'PATCH a topic=orders/*'],
  ],
  'an export ends after a subscription takes over': [
    events({}, { export: ['out'] }),
    events({ s: {} }),
    ['PUT s', 'PATCH events export=null'],
  ],
  'default roles are shut out after the grants on the name, and before those on the bus': [
    { destinations: { pay: {} } },
    {
      destinations: { pay: { inheritDefaultRoles: false } },
      grants: [grant('all', 'receiver'), grant('hr', 'receiver', 'pay')],
    },
    ['grant hr receiver pay', 'PATCH pay inheritDefaultRoles=false', 'grant all receiver'],
  ],
  'a policy shuts out default roles before a user joins a group': [
    { users: { ann: {} }, destinations: { pay: {} } },
    {
      users: { ann: { groups: ['all'] } },
      policies: { '>': { inheritDefaultRoles: false } },
      destinations: { pay: {} },
    },
    ['PUT > inheritDefaultRoles=false', 'PATCH ann groups=all'],
  ],
  'topics are checked after the grants on topics, and before those on the topic space': [
    events({}, { topicAccessCheckRequired: false }),
    {
      ...events({}),
      grants: [grant('g', 'receiver', 'events'), grant('g', 'receiver', 'events', { topic: 'a' })],
    },
    [
      'grant g receiver events a',
      'PATCH events topicAccessCheckRequired=null',
      'grant g receiver events',
    ],
  ],
  'a user leaves after its new group has its grants, and before the old one gains any': [
    { users: { ann: { groups: ['old'] } }, grants: [] },
    {
      users: { ann: { groups: ['new'] } },
      grants: [grant('old', 'browser'), grant('new', 'receiver')],
    },
    ['grant new receiver', 'PATCH ann groups=old,new', 'PATCH ann groups=new', 'grant old browser'],
    // The first two are independent.
    1,
  ],
  "the caller's rights go last": [
    { grants: [grant('ci', 'admin'), grant('old', 'sender')] },
    {},
    ['revoke old sender', 'revoke ci admin'],
  ],
};

test.for(Object.entries(cases))('%s', async ([, [before, after, expected, firstNeeded = 0]]) => {
  const applier = { user: 'deployer', groups: ['ci'] };
  expect(await requestsOf(before, after, { applier })).toEqual(expected);
  for (const [index, refused] of [...expected.entries()].slice(firstNeeded))
    expect(await requestsOf(before, after, { applier, refused })).toEqual(expected.slice(0, index));
});

test('a grant on the bus is held back though the rest of the change is refused', async () => {
  const pay = { inheritDefaultRoles: false, exceptionDestination: 'mistyped' };
  const after = { destinations: { pay }, grants: [grant('all', 'receiver')] };
  expect(await requestsOf({ destinations: { pay: {} } }, after, { refused: 'mistyped' })).toEqual([
    'PATCH pay inheritDefaultRoles=false',
    'grant all receiver',
  ]);
});

test('subscriptions that trade selectors both match both at first', async () => {
  const file = (a, b) => events({ a: { selector: a }, b: { selector: b } });
  const requests = await requestsOf(file('x', 'y'), file('y', 'x'));
  expect([requests.slice(0, 2).sort(), requests.slice(2).sort()]).toEqual([
    ['PATCH a selector=(y) OR (x)', 'PATCH b selector=(x) OR (y)'],
    ['PATCH a selector=y', 'PATCH b selector=x'],
  ]);
});
