import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** An OpenID issuer on loopback. One document serves for both its configuration and its keys. */
export async function startIssuer(onTestFinished) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keys = [{ ...publicKey.export({ format: 'jwk' }), kid: 'only', alg: 'RS256' }];
  const server = createServer((_, response) =>
    response.end(JSON.stringify({ jwks_uri: `${issuer}/keys`, keys })),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  return {
    issuer,
    sign(claims) {
      const exp = Math.floor(Date.now() / 1000) + 600;
      const text = `${encoded({ alg: 'RS256', kid: 'only' })}.${encoded({ iss: issuer, aud: 'busway', exp, ...claims })}`;
      return `${text}.${sign('sha256', Buffer.from(text), privateKey).toString('base64url')}`;
    },
  };
}
