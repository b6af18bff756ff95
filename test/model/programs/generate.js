import { engineOf, isSystem, LINK } from '../manual/world.js';
import { MOST_STEPS } from '../time.js';
import { definitionsFor } from './definitions.js';
import { scenarioFor, USERS } from './scenario.js';
import { trafficFor } from './traffic.js';

/** The changes of configuration that make sense in a world, each with its weight. */
function changesIn(world, { chance, pick, on, names }, define) {
  const own = Object.values(world.places).filter((one) => !isSystem(one) && one.type !== 'foreign');
  const busy = () => pick([pick(own), ...own.filter(({ messages }) => messages.length > 0)]);
  const missing = names.filter((name) => !world.places[name]);
  const mediated = own.filter(({ settings }) => settings.mediation);
  const closed = own.flatMap(({ name, settings }) =>
    ['sendAllowed', 'receiveAllowed']
      .filter((gate) => settings[gate] === false)
      .map((gate) => ['change', name, { [gate]: null }]),
  );
  const stopped = Object.keys(world.engines).filter((one) => world.engines[one] === 'stopped');
  const gate = () => pick(['sendAllowed', 'sendAllowed', 'receiveAllowed']);
  const disposal = () => pick(['move', 'move', 'discard', undefined]);
  const toggle = (place) => [
    'mediationPoint',
    place.name,
    { verb: place.isMediationStopped ? 'start' : 'stop', engine: engineOf(place) },
  ];
  const revoke = ({ user, ...grant }) => ['revoke', user, grant];
  const engine = (name, verb) => ['engine', name, { verb }];
  const absent = USERS.filter((name) => !world.users[name]);
  return [
    [own.length && 3, () => define.change(busy())],
    [on.policies && 1, define.policy],
    [on.closing && own.length && 3, () => ['change', pick(own).name, { [gate()]: false }]],
    [closed.length && 3, () => pick(closed)],
    [missing.length && (on.retained || on.deletions ? 4 : 2), () => define.create(pick(missing))],
    [on.deletions && own.length && 3, () => ['delete', busy().name, { messages: disposal() }]],
    [on.bridges && 1, () => (chance(0.7) ? define.bridge() : ['unbridge', 'b1'])],
    [on.links && (world.places[LINK]?.messages.length ? 4 : 1), define.link],
    [on.mediations && 0.5, define.mediation],
    [mediated.length && 2, () => toggle(pick(mediated))],
    [on.engines && 2.5, () => engine(pick(['main', 'east']), 'stop')],
    [stopped.length && 3, () => engine(pick(stopped), 'start')],
    [on.engines && on.deletions && 1, () => engine('east', world.engines.east ? 'remove' : 'add')],
    [on.users && 2, define.grant],
    [world.grants.length && 1.5, () => revoke(pick(world.grants))],
    [on.users && 0.7, () => ['deleteUser', pick(USERS)]],
    [on.users && absent.length && 4, () => ['user', pick(absent)]],
  ];
}

/** A program is a list of steps, `[verb, name, fields]`. Each is picked by what the model holds, so that few act on nothing. */
export function generator(seed) {
  const scenario = scenarioFor(seed);
  const { chance, below, random, on, names } = scenario;
  const [define, trafficIn] = [definitionsFor(scenario), trafficFor(scenario)];
  const users = on.users ? USERS : [];
  const opening = [
    on.engines && ['engine', 'east', { verb: 'add' }],
    on.push && ['transport', 'hook'],
    on.channels && ['channel', 'news'],
    on.links && define.link(),
    on.mediations && define.mediation(),
    ...users.map((name) => ['user', name]),
    ...['sender', 'receiver'].map((role) => on.users && ['grant', 'ann', { role }]),
    ...users.map(define.grant),
    ...names.filter((name) => chance(name.includes('/') ? 0.6 : 0.92)).map(define.create),
    on.bridges && define.bridge(),
    on.bridges && chance(0.5) && define.bridge(),
  ].filter(Boolean);
  let left = Math.min(MOST_STEPS, opening.length + 12 + below(16));

  function next(world) {
    const all = [...trafficIn(world), ...changesIn(world, scenario, define)].filter(
      ([weight]) => weight,
    );
    let draw = random() * all.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, make] of all) {
      draw -= weight;
      if (draw < 0) return make();
    }
  }
  return (world) => left-- > 0 && JSON.parse(JSON.stringify(opening.shift() ?? next(world)));
}
