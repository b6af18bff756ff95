import { quickDice } from '../dice.js';
import { HOUR_MS } from '../time.js';

const FEATURES = (
  'limits expiry delays strict topics retained deliverTo aliases bridges paths mediations links ' +
  'exceptions temporary engines push channels users keys deletions closing reliability policies'
).split(' ');

export const TOPICS = ['a', 'a/x', 'b'];
export const USERS = ['ann', 'bob'];
export const SELECTORS = ["colour = 'red'", "colour = 'blue'"];

export const isSpace = (name) => /t\d?$/.test(name);
export const others = (names, name) => names.filter((one) => one !== name);

/** The features that one program has `on`, and its names. It has few of each and uses them often, so that they meet. */
export function scenarioFor(seed) {
  const dice = quickDice(seed);
  const { chance, pick, below } = dice;
  const density = pick([0.2, 0.3, 0.45]);
  const on = Object.fromEntries(FEATURES.map((name) => [name, chance(density)]));
  on.topics ||= on.retained || on.deliverTo || on.channels;
  const maybe = (isOn, odds, value) => (isOn && chance(odds) ? value : undefined);
  const duration = () => pick([0.5, 0.5, 1.5, 2.5]) * HOUR_MS;
  const queues = ['q1', 'q2', 'q3'].slice(0, 2 + below(2));
  const spaces = on.topics ? ['t1', 't2'].slice(0, 1 + below(2)) : [];
  const remotes = on.links ? ['fq', ...(on.topics ? ['ft'] : [])] : [];
  const aliases = on.aliases ? ['a1'] : [];
  const locals = [...queues, ...spaces];
  const targets = [...locals, ...aliases, ...remotes];
  const subscriptions = [...spaces, ...remotes.slice(1).map((name) => `far:${name}`)].flatMap(
    (space) => ['s1', 's2'].map((name) => `${space}/${name}`),
  );
  const path = (name) =>
    [pick(others(targets, name)), maybe(true, 0.3, pick(targets))].filter(Boolean);
  // What is named comes before what names it, for the most part.
  const names = [
    ...queues.toReversed(),
    ...spaces,
    ...remotes.flatMap((name) => [`far:${name}`, name]),
    ...aliases,
    ...subscriptions,
  ];
  return {
    ...dice,
    on,
    maybe,
    duration,
    path,
    names,
    queues,
    spaces,
    remotes,
    aliases,
    locals,
    targets,
  };
}
