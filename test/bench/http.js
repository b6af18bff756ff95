import { once } from 'node:events';
import { connect } from 'node:net';

/**
 * One kept-alive connection that posts JSON. The load shares a machine with the broker, so it must
 * cost far less than node:http or fetch would.
 */
export async function openConnection(url, authorization) {
  const { hostname, port } = new URL(url);
  const socket = connect({ host: hostname, port, noDelay: true });
  await once(socket, 'connect');
  let parts = [];
  let received = 0;
  let head;
  let pending;
  socket.on('error', (error) => pending?.reject(error));
  socket.on('data', (part) => {
    parts.push(part);
    received += part.length;
    if (!head) {
      // The broker writes its headers in one piece.
      const text = part.toString('latin1', 0, part.indexOf('\r\n\r\n') + 4);
      head = {
        ok: text[9] === '2',
        start: text.length,
        end: text.length + Number(/content-length: (\d+)/i.exec(text)[1]),
      };
    }
    if (received < head.end) return;
    const answer = JSON.parse(Buffer.concat(parts).toString('utf8', head.start));
    if (head.ok) pending.resolve(answer);
    else pending.reject(new Error(answer.detail));
    [parts, received, head] = [[], 0, undefined];
  });
  return {
    post: (path, body) =>
      new Promise((resolve, reject) => {
        pending = { resolve, reject };
        const json = JSON.stringify(body);
        const headers = `host: ${hostname}\r\nauthorization: ${authorization}\r\ncontent-length: ${Buffer.byteLength(json)}`;
        socket.write(`POST ${path} HTTP/1.1\r\n${headers}\r\n\r\n${json}`);
      }),
    close: () => socket.destroy(),
  };
}
