import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** An HTTP consumer on loopback. `answer` gets the CloudEvents of a request, and may return a status and a body. Status 0 hangs up. */
export async function startEndpoint(onTestFinished, answer = () => {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const events = [JSON.parse(raw)].flat();
    requests.push({ raw, events, headers: request.headers, at: Date.now() });
    const { status = 200, headers, body } = (await answer(events)) ?? {};
    if (status === 0) return void request.socket.destroy();
    response
      .writeHead(status, headers)
      .end(Buffer.isBuffer(body) ? body : body && JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}/hook`,
    requests,
    data: () => requests.flatMap(({ events }) => events.map(({ data }) => data)),
  };
}
