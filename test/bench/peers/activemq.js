import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { freePort } from '../../rig/processes.js';
import { CONSUMERS, endToEnd, order, times } from '../load.js';
import { launch } from './launch.js';

const HOME = '/usr/share/activemq';
export const ACTIVEMQ = `${HOME}/bin/activemq.jar`;

/** As little of STOMP 1.2 as the load needs, so that the client costs the broker little. */
async function openStomp(port) {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true }).setEncoding('latin1');
  await once(socket, 'connect');
  const receipts = new Map();
  let [rest, next] = ['', 0];
  const frame = (command, headers, body = '') =>
    `${command}\n${Object.entries(headers)
      .map(([name, value]) => `${name}:${value}\n`)
      .join('')}\n${body}\0`;
  const stomp = {
    frame,
    write: (...parts) => socket.write(frame(...parts)),
    /** Resolves when the broker has confirmed the frame, which `before` precedes in the same write. */
    confirmed: (command, headers, body, before = '') =>
      new Promise((resolve) => {
        receipts.set(String(++next), resolve);
        socket.write(before + frame(command, { ...headers, receipt: next }, body));
      }),
    close: () => socket.end(),
  };
  stomp.write('CONNECT', { 'accept-version': '1.2', host: 'localhost' });
  await once(socket, 'data');
  socket.on('data', (text) => {
    const frames = (rest + text).split('\0');
    rest = frames.pop();
    for (const one of frames) {
      const [, kind, value] = /\n(receipt-id|ack):(.*)/.exec(one) ?? [];
      if (!kind || /^\n?ERROR/.test(one)) throw new Error(one.slice(0, 300));
      if (kind === 'ack') stomp.onMessage(value);
      else receipts.get(value)();
      receipts.delete(value);
    }
  });
  return stomp;
}

/** Debian's build, with KahaDB as it comes, on loopback. */
export async function startActiveMq() {
  const port = await freePort();
  const command = (folder) => ({
    command: 'java',
    args: [
      '-Xms512m',
      '-Xmx512m',
      `-Dactivemq.home=${HOME}`,
      `-Dactivemq.base=${folder}`,
      '-jar',
      ACTIVEMQ,
      'start',
      `broker:(stomp://127.0.0.1:${port})?useJmx=false&dataDirectory=${folder}`,
    ],
  });
  const subscribe = (stomp, destination) =>
    stomp.confirmed('SUBSCRIBE', {
      id: 0,
      destination,
      ack: 'client',
      'activemq.prefetchSize': 500,
    });

  const server = await launch(command, async () => {
    const stomp = await openStomp(port);
    await stomp.confirmed('SEND', { destination: '/queue/first', persistent: true }, order());
    await new Promise((resolve) =>
      subscribe(Object.assign(stomp, { onMessage: resolve }), '/queue/first'),
    );
    stomp.close();
  });

  async function native({ producers, size, connections = producers }) {
    const headers = { destination: `/queue/${randomUUID()}`, persistent: true };
    const opened = await times(connections + CONSUMERS, () => openStomp(port));
    const idle = opened.slice(connections);
    async function produce(index) {
      const stomp = opened[index % connections];
      if (size === 1) return stomp.confirmed('SEND', headers, order()).then(() => 1);
      const transaction = randomUUID();
      const sends = Array.from({ length: size }, () =>
        stomp.frame('SEND', { ...headers, transaction }, order()),
      );
      await stomp.confirmed(
        'COMMIT',
        { transaction },
        '',
        stomp.frame('BEGIN', { transaction }) + sends.join(''),
      );
      return size;
    }
    async function consume(isDone, count) {
      const stomp = idle.pop();
      let [id, unacknowledged] = [undefined, 0];
      function acknowledge() {
        if (unacknowledged > 0) stomp.write('ACK', { id });
        count(unacknowledged);
        unacknowledged = 0;
      }
      stomp.onMessage = (last) => {
        id = last;
        if (++unacknowledged === 100) acknowledge();
      };
      await subscribe(stomp, headers.destination);
      while (!isDone()) await setTimeout(20).then(acknowledge);
    }
    const rate = await endToEnd(producers, produce, CONSUMERS, consume);
    for (const stomp of opened) stomp.close();
    return rate;
  }

  return { ...server, native: { ActiveMQ: native } };
}
