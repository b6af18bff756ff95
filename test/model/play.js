import { drive } from './broker/drive.js';
import { outcomesOf } from './manual/outcomes.js';
import { newWorld, Unspecified, view } from './manual/world.js';
import { HOUR_MS, START, STEP_MS } from './time.js';

/** The manual may leave several worlds open. No more than this are kept. */
const MOST_WORLDS = 12;

/** Nor is a step followed down more ways than this. */
const MOST_WAYS = 100;

const EMPTY = JSON.stringify({ messages: [], unmediated: 0, discarded: {} });

const holdsMessages = ({ type }) => !['alias', 'foreign'].includes(type);

const namesIn = (world) => [
  'target',
  ...Object.keys(world.places).filter((name) => holdsMessages(world.places[name])),
];

/** The facts in an outcome or a view, as sorted lines. */
function linesOf({ messages = [], discarded = {}, ...others }, ignored, isInOrder) {
  const text = (value) =>
    JSON.stringify(value, (key, part) => {
      if (ignored.includes(key)) return undefined;
      return key === 'properties' ? Object.entries(part).sort().join(' ') || undefined : part;
    });
  const facts = Object.entries({ ...others, ...discarded })
    .filter(([key, value]) => value && !ignored.includes(key))
    .map(([key, value]) => `${key}: ${text(value)}`);
  return [
    ...facts,
    ...messages.map((one, i) => (isInOrder ? `${i + 1}. ` : '') + text(one)),
  ].sort();
}

function difference(about, model, broker) {
  if (model.join() === broker.join()) return undefined;
  const only = (lines, [...others]) =>
    lines.filter((line) => !others.includes(line) || !others.splice(others.indexOf(line), 1));
  return { about, model: only(model, broker), broker: only(broker, model) };
}

/**
 * Plays steps on the model and on a new broker, until `next(world)` gives no more. To save time, a
 * place is compared when the model changes it, and at the end; `isStrict` compares all after each step.
 */
export async function play(code, next, { ignored = [], isStrict } = {}) {
  const broker = await drive(code);
  const [program, notes, known] = [[], [], new Map()];
  let worlds = [{ world: newWorld(), state: JSON.stringify(newWorld()) }];
  let [now, isPartial] = [START, false];

  /** Keeps the worlds that agree with the broker. If none does, returns how the first differs. */
  function narrow(differ) {
    const differences = worlds.map(differ);
    if (differences.every(Boolean)) return differences[0];
    worlds = worlds.filter((_, index) => !differences[index]);
  }

  async function compare(isWhole) {
    const names = new Set([...known.keys(), ...worlds.flatMap(({ world }) => namesIn(world))]);
    for (const name of names) {
      const views = worlds.map(({ world }) => JSON.stringify(view(world, name)));
      if (!isWhole && views.every((one) => one === (known.get(name) ?? EMPTY))) continue;
      const place = worlds[0].world.places[name];
      // When the broker next tries a target that is down is its own affair.
      const hidden =
        place?.settings.push || place?.name.includes('.Link.') ? ['state', 'dueAt'] : [];
      const lines = (seen) => linesOf(seen, [...ignored, ...hidden]);
      const seen = lines(await broker.view(name));
      const found = narrow(({ world }) => difference(name, lines(view(world, name)), seen));
      if (found) return found;
      known.set(name, JSON.stringify(view(worlds[0].world, name)));
    }
  }

  async function take(step) {
    now += STEP_MS + (['wait', 'target', 'sendUnswept'].includes(step[0]) ? HOUR_MS : 0);
    if (step[0] === 'target') await broker.perform(step);
    broker.moveTo(now);
    const { outcome, why } = await broker.perform(step);
    // The model goes first, since it gives up on a loop that would keep the broker busy for long.
    const all = worlds.map(({ state }) =>
      outcomesOf(state, step, { now, answered: outcome, mostWays: MOST_WAYS / worlds.length }),
    );
    await broker.rest();
    if (broker.crashes.length > 0) return { about: 'a crash', model: [], broker: broker.crashes };
    if (broker.now() >= now + STEP_MS) throw new Unspecified('a step that overran its time');
    isPartial ||= all.some((one) => one.isPartial);
    worlds = all.flatMap(({ ways }) => ways);
    const lines = (one) => linesOf(one, ignored, true);
    const found = narrow((one) => difference('the answer', lines(one.outcome), lines(outcome)));
    if (found) return { ...found, why };
    worlds = [...new Map(worlds.map((one) => [one.state, one])).values()];
    // The manual lets the sweep be late with some dead messages, but not for an hour.
    if (worlds.some(({ world }) => world.awaitsSweep)) return take(['wait']);
    const differing = await compare(isStrict);
    isPartial ||= worlds.length > MOST_WORLDS;
    worlds = worlds.slice(0, MOST_WORLDS);
    notes.push(...worlds[0].notes);
    return differing;
  }

  try {
    let found;
    for (let step = next(worlds[0].world); step && !found; step = next(worlds[0].world)) {
      if (ignored.includes(step[0])) continue;
      program.push(step);
      found = await take(step);
    }
    found ??= await compare(true);
    if (found && isPartial) throw new Unspecified('too many orders to follow');
    return { program, notes, found };
  } catch (error) {
    if (error instanceof Unspecified) return { program, notes, unspecified: error.what };
    return { program, notes, found: { about: 'the model', model: [error.stack], broker: [] } };
  }
}

export function replay(code, [...steps], options) {
  return play(code, () => steps.shift(), { ...options, isStrict: true });
}
