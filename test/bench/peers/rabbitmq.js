import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import amqp from 'amqplib';
import { freePort } from '../../rig/processes.js';
import { openConnection } from '../http.js';
import { CONSUMERS, endToEnd, order, times } from '../load.js';
import { launch } from './launch.js';

export const RABBITMQ = '/usr/lib/rabbitmq/bin/rabbitmq-server';

/** Debian's build, with every listener on loopback. */
export async function startRabbitMq() {
  const [port, httpPort, mapperPort, clusterPort] = await times(4, freePort);
  // Left to RabbitMQ, Erlang's port mapper would outlive it.
  const mapper = spawn('epmd', ['-address', '127.0.0.1', '-port', mapperPort], { stdio: 'ignore' });
  const connect = () => amqp.connect(`amqp://127.0.0.1:${port}`, { noDelay: true });

  function command(folder) {
    const settings = [
      `listeners.tcp.1 = 127.0.0.1:${port}`,
      'management.tcp.ip = 127.0.0.1',
      `management.tcp.port = ${httpPort}`,
      'distribution.listener.interface = 127.0.0.1',
    ];
    writeFileSync(join(folder, 'rabbitmq.conf'), `${settings.join('\n')}\n`);
    writeFileSync(join(folder, 'plugins'), '[rabbitmq_management].');
    const env = {
      RABBITMQ_NODENAME: 'bench@localhost',
      RABBITMQ_CONFIG_FILE: join(folder, 'rabbitmq.conf'),
      RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, 'plugins'),
      RABBITMQ_MNESIA_BASE: folder,
      RABBITMQ_LOG_BASE: folder,
      RABBITMQ_DIST_PORT: clusterPort,
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '-kernel inet_dist_use_interface {127,0,0,1}',
      ERL_EPMD_ADDRESS: '127.0.0.1',
      ERL_EPMD_PORT: mapperPort,
      ERL_FLAGS: '-kernel inet_dist_use_interface {127,0,0,1}',
    };
    return { command: RABBITMQ, env };
  }

  async function newQueue(type) {
    const connection = await connect();
    const name = randomUUID();
    const channel = await connection.createConfirmChannel();
    await channel.assertQueue(name, { durable: true, arguments: { 'x-queue-type': type } });
    return { name, channel, connection };
  }

  const publish = (channel, name) =>
    new Promise((resolve, reject) =>
      channel.sendToQueue(name, Buffer.from(order()), { persistent: true }, (error) =>
        error ? reject(error) : resolve(),
      ),
    );

  const server = await launch(command, async () => {
    const { name, channel, connection } = await newQueue('classic');
    await publish(channel, name);
    await channel.get(name, { noAck: true });
    await connection.close();
  }).catch((error) => {
    mapper.kill();
    throw error;
  });

  const native =
    (type) =>
    async ({ producers, size, connections = producers }) => {
      const { name, channel: first, connection } = await newQueue(type);
      const opened = await times(connections + CONSUMERS, connect);
      const channels = await Promise.all(opened.map((one) => one.createConfirmChannel()));
      const idle = channels.slice(connections);
      async function consume(isDone, count) {
        const channel = idle.pop();
        await channel.prefetch(500);
        let [last, unacknowledged] = [undefined, 0];
        function acknowledge() {
          if (unacknowledged > 0) channel.ack(last, true);
          count(unacknowledged);
          unacknowledged = 0;
        }
        await channel.consume(name, (message) => {
          last = message;
          if (++unacknowledged === 100) acknowledge();
        });
        while (!isDone()) await setTimeout(20).then(acknowledge);
      }
      const produce = async (index) =>
        (await times(size, () => publish(channels[index % connections], name))).length;
      const rate = await endToEnd(producers, produce, CONSUMERS, consume);
      await Promise.all(opened.map((one) => one.close()));
      await first.deleteQueue(name);
      await connection.close();
      return rate;
    };

  /** Its management API has no batch to publish, and a get acknowledges at once. */
  async function overHttp({ producers }) {
    const { name, connection } = await newQueue('classic');
    const basic = `Basic ${Buffer.from('guest:guest').toString('base64')}`;
    const connections = await times(producers + CONSUMERS, () =>
      openConnection(`http://127.0.0.1:${httpPort}`, basic),
    );
    const idle = connections.slice(producers);
    async function produce(index) {
      const message = {
        routing_key: name,
        properties: { delivery_mode: 2 },
        payload: order(),
        payload_encoding: 'string',
      };
      return Number(
        (await connections[index].post('/api/exchanges/%2F/amq.default/publish', message)).routed,
      );
    }
    async function consume(isDone, count) {
      const { post } = idle.pop();
      const get = { count: 500, ackmode: 'ack_requeue_false', encoding: 'auto' };
      while (!isDone()) {
        const { length } = await post(`/api/queues/%2F/${name}/get`, get);
        count(length);
        // It has no long poll, and empty gets would take the CPU from its producers.
        if (length === 0) await setTimeout(20);
      }
    }
    const rate = await endToEnd(producers, produce, CONSUMERS, consume);
    for (const { close } of connections) close();
    await connection.close();
    return rate;
  }

  return {
    ...server,
    native: { 'RabbitMQ classic': native('classic'), 'RabbitMQ quorum': native('quorum') },
    http: { 'RabbitMQ over HTTP': overHttp },
    stop: () => server.stop().finally(() => mapper.kill()),
  };
}
