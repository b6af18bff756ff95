import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';

/** Stands in front of a server, notes each request, and can drop the answer to one that was served. */
export async function startProxy(target, { losesAnswer = () => false, port = 0 } = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    const count = requests.push(`${request.method} ${request.url}`);
    const { host, ...headers } = request.headers;
    const upstream = forward(
      target + request.url,
      { method: request.method, headers },
      (answer) => {
        if (!losesAnswer(count, request))
          return answer.pipe(response.writeHead(answer.statusCode, answer.headers));
        answer.resume();
        response.destroy();
      },
    );
    request.pipe(upstream.on('error', () => response.destroy()));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}
