import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Busway } from '../../client/index.ts';

/** A destination on a server that gives every request the same answer. */
async function answering(status, answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.writeHead(status).end(JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { requests, orders: new Busway({ url, apiKey: 'key' }).destination('orders') };
}

test('sendOnce is not repeated, since a repeat could store the message twice', async () => {
  const { orders, requests } = await answering(503, {});
  await expect(orders.sendOnce({ body: 'one' })).rejects.toMatchObject({ code: 'Unavailable' });
  expect(requests).toHaveLength(1);
});

test('a page that finds nothing ends after 20 requests, and says where to go on', async () => {
  const { orders, requests } = await answering(200, { messages: [], cursor: 'next' });
  expect(await orders.browse().page(50)).toEqual({ items: [], cursor: 'next' });
  expect(requests).toHaveLength(20);
});

test('a signal ends a purge after the request that is under way', async () => {
  const { orders } = await answering(200, { count: 5, examined: 5, skipped: [], cursor: 'next' });
  const stop = new AbortController();
  const onProgress = ({ count }) => count === 10 && stop.abort();
  expect(await orders.purge({ signal: stop.signal, onProgress })).toMatchObject({ count: 10 });
});
