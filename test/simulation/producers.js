import { noise } from '../support/random.js';
import { attempt, expectedAt, insist } from './callers.js';

/** The longer ones take a batch to a payload of its own, and to the blob store. */
const PADDING = noise(6000).toString('base64');

export const bodyOf = ({ n, length }) => `${n}:${PADDING.substr(n % 4000, length)}`;

export const topicOf = ({ colour, send: { flow, producer } }) =>
  flow.topics && `${flow.retains ? producer : 'colour'}/${colour}`;

function compose({ dice, history }, flow, send) {
  const message = {
    n: history.messages.length,
    send,
    priority: dice.pick([1, 4, 8]),
    colour: dice.pick(['red', 'green', 'blue']),
    group: dice.pick(['a', 'b', 'c']),
    length: dice.chance(0.03) ? 4000 : dice.below(60),
    isPoison: dice.chance(0.03),
    isNonpersistent: flow.nonpersistent && dice.chance(0.3),
    timeToLiveMs: flow.expires && dice.chance(0.5) ? 1 + dice.below(400) : undefined,
    delayMs: flow.delays && dice.chance(0.1) ? 1500 : undefined,
  };
  history.messages.push(message);
  return message;
}

const outgoing = (message) => ({
  body: bodyOf(message),
  properties: { colour: message.colour },
  priority: message.priority,
  groupId: message.group,
  topic: topicOf(message),
  retain: message.send.flow.retains,
  reliability: message.isNonpersistent ? 'EXPRESS_NONPERSISTENT' : undefined,
  timeToLiveMs: message.timeToLiveMs,
  delayMs: message.delayMs,
});

/** Sends `count` messages. A keyed send is repeated until it is confirmed; any other is tried once. */
export async function produce(run, flow, producer, count) {
  const { dice, history, time } = run;
  let after;
  for (let left = count; left > 0; await time.sleep(dice.below(600))) {
    const size = Math.min(left, dice.chance(0.2) ? 1 : 1 + dice.below(run.batch));
    const send = { flow, producer };
    send.messages = Array.from({ length: size }, () => compose(run, flow, send));
    const isKeyed = run.isAlwaysKeyed || !(flow.unkeyed && dice.chance(flow.unkeyed));
    const headers = isKeyed ? { 'idempotency-key': `send-${send.messages[0].n}` } : {};
    const placing = flow.name === 'spread' ? {} : { producer, after };
    const request = () => flow.queue.send(send.messages.map(outgoing), placing, headers);
    const { began, ended, answer } = await (isKeyed
      ? insist(run, request)
      : attempt(run, request, expectedAt(flow)));
    history.sends.push(Object.assign(send, { began, ended, isConfirmed: Boolean(answer) }));
    after = answer?.messages.at(-1).id ?? after;
    left -= size;
  }
}
