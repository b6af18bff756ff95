import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';

// The same from this file and from its bundle in dist/cli.
const FOLDER = new URL('../../dist/console/', import.meta.url);

const TYPES = new Map([
  ['index.html', 'text/html; charset=utf-8'],
  ['main.js', 'text/javascript; charset=utf-8'],
  ['main.css', 'text/css; charset=utf-8'],
  ['icon.svg', 'image/svg+xml'],
]);

export const PROTECTIONS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // The browser then refuses to read any string as markup.
    "require-trusted-types-for 'script'",
  ].join('; '),
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** Answers a request for one of the console's files, which are at `base` and hold no secret. */
export async function serveFile(base: string, url: string, response: ServerResponse) {
  const [path = ''] = url.split('?');
  if (`${path}/` === base) return void response.writeHead(308, { location: base }).end();
  const name = path.slice(base.length) || 'index.html';
  const type = TYPES.get(name);
  const bytes = type && (await readFile(new URL(name, FOLDER)).catch(() => undefined));
  response
    .writeHead(bytes ? 200 : 404, { ...PROTECTIONS, 'content-type': bytes ? type : 'text/plain' })
    .end(bytes ?? 'The console has no such file.');
}
