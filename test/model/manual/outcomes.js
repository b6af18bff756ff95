import { administration } from './administering.js';
import { rest } from './background.js';
import { receive, settle } from './consuming.js';
import { browse, deadLettersOf, heldBy, listen, purge, redrive } from './inspecting.js';
import { forward, send, sendUnswept } from './sending.js';
import { Refusal } from './world.js';

const requests = {
  send,
  sendUnswept,
  forward,
  receive,
  ack: settle('ack'),
  nack: settle('nack'),
  release: settle('release'),
  browse: browse(heldBy),
  purge: purge(heldBy),
  redrive: redrive(heldBy),
  browseOwn: browse(deadLettersOf),
  purgeOwn: purge(deadLettersOf),
  redriveOwn: redrive(deadLettersOf),
  listen,
};

function perform(world, [verb, name, fields = {}], answered) {
  if (verb in requests) return requests[verb](world, name, fields, answered) ?? {};
  if (answered.isRefused) throw new Refusal();
  administration[verb](world, name, structuredClone(fields));
  return {};
}

/** One way through a step. Each choice is read from `tape`, and one past its end is noted there as 0. */
function follow(state, step, { now, answered, tape, isThorough }) {
  const notes = [];
  let [position, hasRivals] = [0, false];
  function choose(count) {
    if (count < 2) return 0;
    tape[position] ??= { choice: 0, count };
    return tape[position++].choice;
  }
  const turn = (count) => (isThorough ? choose(count) : 0);
  const powers = {
    pick: (list) => list[choose(list.length)],
    either: () => choose(2) === 1,
    // These three matter only where messages compete for room, or race a deletion.
    maybe: () => turn(2) === 1,
    first: (list) => list[turn(list.length)],
    shuffled: ([...left]) => left.map(() => 0).map(() => left.splice(turn(left.length), 1)[0]),
    noteRivalry: () => (hasRivals = true),
    note: ({ body }, feature) => void notes.push([body, feature]),
  };
  const restore = () => Object.assign(JSON.parse(state), powers, { now, awaitsSweep: undefined });
  let [world, outcome] = [restore()];
  try {
    outcome = perform(world, step, answered);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    [world, outcome, notes.length] = [restore(), { isRefused: true }, 0];
    // The manual does not say whether a request that is refused shows that its consumer is there.
    const place = world.places[world.receipts[`${step[1]} ${step[2]?.body}`]?.place];
    if (place) place.isUseUnsure = true;
  }
  rest(world);
  return { world, state: JSON.stringify(world), outcome, notes, hasRivals };
}

/** All that the manual allows a step to lead to. `isPartial` says that there is more than was followed. */
export function outcomesOf(state, step, { now, answered, mostWays }) {
  const ways = [];
  for (const isThorough of [false, true]) {
    const tape = [];
    do {
      if (ways.length >= mostWays) return { ways, isPartial: true };
      ways.push(follow(state, step, { now, answered, tape, isThorough }));
      while (tape.length > 0 && ++tape.at(-1).choice === tape.at(-1).count) tape.pop();
    } while (tape.length > 0);
    if (!ways.some(({ hasRivals }) => hasRivals)) break;
  }
  return { ways };
}
