import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { test } from '../support/behaviour.js';
import { spawnBusway } from '../support/command.js';

test('busway console serves the page, and passes its calls on', async ({
  backend,
  connect,
  onTestFinished,
}) => {
  const child = spawnBusway(['console', '--json', '--url', backend.url], {
    env: { BUSWAY_API_KEY: backend.apiKey },
  });
  onTestFinished(() => child.kill());
  const [line] = await once(createInterface({ input: child.stdout }), 'line');
  const { href, origin, hash } = new URL(JSON.parse(line).url);
  expect(await (await fetch(href)).text()).toContain('<title>Busway');
  const queue = connect({ url: origin, apiKey: hash.replace('#token=', '') }).queue('a/b 100%');
  await queue.put();
  await queue.send({ body: 'x', properties: { text: 'a+b c' } });
  expect((await queue.browse({ selector: "text = 'a+b c'" }).next()).value.body).toBe('x');
  expect(
    (
      await fetch(`${origin}/v1/openapi.json`, {
        headers: { authorization: hash.replace('#token=', 'Bearer ') },
      })
    ).status,
  ).toBe(200);
});
