import { BrokerError } from '../../shared/errors.ts';
import { keyOf } from '../../shared/ports/store.ts';
import { intercepted } from '../support/in-process.js';
import { isChunk, isNewChunk } from './fleet.js';

/** A store whose calls go through `around(name, args, store)`, unless that returns nothing. */
const store = (around) => ({
  ports: (ports) => ({
    store: intercepted(
      ports.store,
      (name, call, args) => around(name, args, ports.store) ?? call(),
    ),
  }),
});

/** A store that makes other writes than it was asked to, and says nothing. */
const rewriting = (rewrite) =>
  store((name, [asked], sound) => {
    if (name === 'commit') return sound.commit(rewrite(asked));
    if (name !== 'write') return undefined;
    const [write] = rewrite([asked]);
    return write ? sound.write(write) : Promise.resolve({ ok: true });
  });

const skipping = (isSkipped) => rewriting((all) => all.filter((one) => !isSkipped(one, all)));

/** Requests whose method and path match go through `around(request, serve)`. */
const route = (pattern, around) => ({
  route: (serve) => (request) =>
    pattern.test(`${request.method} ${request.path}`) ? around(request, serve) : serve(request),
});

const editing = (pattern, edit) =>
  route(pattern, (request, serve) =>
    serve({ ...request, body: { ...request.body, ...edit(request.body) } }),
  );

/** Calls of one method of the outbound port go through `around(sound, ...args)`. */
const outbound = (name, around) => ({
  outbound: (port) => ({ ...port, [name]: (...args) => around(port[name], ...args) }),
});

const SEND = /^POST .*\/messages$/;
const RECEIVE = /\/receive$/;
const editingMessages = (edit) =>
  editing(SEND, ({ messages }) => ({
    messages: messages.map((one) => ({ ...one, ...edit(one) })),
  }));
const sibling = (request, verb, body) => ({
  method: 'POST',
  path: request.path.replace(/\w+$/, verb),
  body,
});

/** The flow to run, what the checker must then say, and the damage. */
export const sabotages = {
  'the store forgets new chunks': ['alias', /^1: .* is lost/, skipping(isNewChunk)],
  'discards are not counted': [
    'expiring',
    /^1: .* counted 0 as expired/,
    skipping((write) => keyOf(write).sk === 'ledger'),
  ],
  'bodies are cut': [
    'alias',
    /^1: .* is damaged/,
    editingMessages(({ body }) => ({ body: body.slice(0, 20) })),
  ],
  'idempotency markers are not kept': [
    'work',
    /^2: .* is doubled/,
    skipping((write) => keyOf(write).pk.startsWith('sent#')),
  ],
  'a commit stops half way': [
    'bridged',
    /^2: .* is torn/,
    store((name, [writes], sound) => {
      if (name !== 'commit' || writes.length < 2 || !writes.every(isNewChunk)) return undefined;
      const failure = new BrokerError('Unavailable', 'The commit was cut short.');
      return sound.commit(writes.slice(1)).then(() => Promise.reject(failure));
    }),
  ],
  'nothing is delivered': [
    'alias',
    /^2: .* never delivered/,
    editing(RECEIVE, () => ({ correlationId: 'none' })),
  ],
  'autoAck only leases': [
    'automatic',
    /^2: .* came again/,
    editing(RECEIVE, () => ({ autoAck: false, leaseMs: 200_000 })),
  ],
  'leases are shorter than asked': [
    'alias',
    /^3: .* held twice/,
    editing(RECEIVE, () => ({ leaseMs: 1 })),
  ],
  'leases are longer than asked': [
    'alias',
    /^3: .* settled after its lease/,
    editing(RECEIVE, () => ({ leaseMs: 60_000 })),
  ],
  'failure counts are not stored': [
    'alias',
    /^4: .* was delivery 1, and then 1/,
    rewriting((writes) =>
      writes.map((one) => (isChunk(one) ? { ...one, put: { ...one.put, f: undefined } } : one)),
    ),
  ],
  'the failure limit is too high': [
    'failing',
    [/^4: .* stayed past/, /^4: .* not isolated/],
    editing(/^PUT .*\/failing$/, () => ({ maxFailedDeliveries: 5 })),
  ],
  'the failure limit is too low': [
    'failing',
    /^4: .* moved before/,
    editing(/^PUT .*\/failing$/, () => ({ maxFailedDeliveries: 2 })),
  ],
  'each message of a batch is leased alone': [
    'failing',
    /^4: .* blamed for its batch/,
    route(/failing\/receive$/, async (request, serve) => {
      const one = async () =>
        (await serve({ ...request, body: { ...request.body, max: 1, leaseMs: 30 } })).messages;
      return { messages: [...(await one()), ...(await one())] };
    }),
  ],
  'a target that is down counts as a failure': [
    'pushed',
    /^4: .* blamed for an outage/,
    outbound('deliver', (sound, target, events) =>
      sound(target, events).catch(({ message }) => ({
        failed: new Map(events.map(({ id }) => [id, message])),
      })),
    ),
  ],
  'a push that nobody answers counts as delivered': [
    'pushed',
    /^4: .* is lost/,
    outbound('deliver', (sound, ...all) => sound(...all).catch(() => ({ failed: new Map() }))),
  ],
  'a channel skips and repeats': [
    'broadcast',
    [/^8: .* missed message/, /^8: .* repeated itself/],
    route(/^GET .*\/channels\//, async (request, serve) => {
      const page = await serve(request);
      return { ...page, messages: page.messages.map(() => page.messages[0]) };
    }),
  ],
  'only urgent publications are retained': [
    'prices',
    /^8: .* retained \d+, not/,
    editingMessages(({ priority }) => ({ retain: priority > 6 })),
  ],
  'a remote broker forgets how far its link has got': [
    'remote',
    /^2: .* is doubled/,
    skipping((write) => keyOf(write).pk.startsWith('link#')),
  ],
  'a restart takes persistent messages': [
    'restarted',
    /^1: .* is lost/,
    editingMessages(() => ({ reliability: 'EXPRESS_NONPERSISTENT' })),
  ],
  'a restart spares nonpersistent messages': [
    'restarted',
    /^1: .* outlived a restart/,
    editingMessages(() => ({ reliability: undefined })),
  ],
  'a deletion discards what it should move': [
    'deleted',
    /^4: .* is lost/,
    route(/^DELETE /, (request, serve) =>
      serve({ ...request, path: request.path.replace('=move', '=discard') }),
    ),
  ],

  'a move only removes': [
    'failing',
    /^4: .* is lost/,
    skipping(
      (write, all) =>
        isNewChunk(write) &&
        all.some((other) => /^[^#]+@/.test(keyOf(other).pk) && keyOf(other).pk !== write.put.pk),
    ),
  ],
  'strict order is off': [
    'grouped',
    /^5: .* overtook message/,
    editing(/^PUT .*\/grouped$/, () => ({ maintainStrictMessageOrder: false })),
  ],
  'the clocks decide the order': [
    'lone',
    /^5: .* overtook message/,
    editing(SEND, () => ({ after: undefined })),
  ],
  'priority is ignored': [
    'lone',
    /^5: .* overtook a higher priority/,
    editingMessages(() => ({ priority: 4 })),
  ],
  'scans end early': [
    'deep',
    [/^6: a browse missed/, /^6: a selector was wrong/],
    store((name, [range], sound) =>
      name === 'scan' ? sound.scan(range).then((items) => items.slice(0, 4)) : undefined,
    ),
  ],
  'a browse shows each page twice': [
    'deep',
    /^6: .* repeated itself/,
    route(/^GET .*\/messages/, async (request, serve) => {
      const page = await serve(request);
      return { ...page, messages: [...page.messages, ...page.messages] };
    }),
  ],
  'a change of settings purges': [
    'changing',
    /^7: .* is lost/,
    route(/^PATCH .*\/changing$/, async (request, serve) => {
      await serve(sibling(request, 'changing/purge', {}));
      return serve(request);
    }),
  ],
  'publications lose their topic': [
    'events',
    [/^8: .* at red is lost/, /^8: .* at red is astray/],
    editingMessages(({ topic }) => ({ topic: topic === 'colour/red' ? 'other' : 'colour/red' })),
  ],
  'every caller is the administrator': [
    'alias',
    [/^9: POST .*\/messages was let in/, /^9: PATCH/],
    route(/guarded/, (request, serve) => serve({ ...request, headers: {} })),
  ],
};
