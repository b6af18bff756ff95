import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { busApi, httpApi } from '../support/api.js';
import { test } from '../support/behaviour.js';
import { spawnBusway } from '../support/command.js';

test('busway console serves the page, and passes its calls on', async ({
  backend,
  bus,
  onTestFinished,
}) => {
  const child = spawnBusway(['console', '--json', '--url', backend.url], {
    env: { BUSWAY_API_KEY: backend.apiKey },
  });
  onTestFinished(() => child.kill());
  const [line] = await once(createInterface({ input: child.stdout }), 'line');
  const { href, origin, hash } = new URL(JSON.parse(line).url);
  expect(await (await fetch(href)).text()).toContain('<title>Busway');
  const api = httpApi({ url: origin, apiKey: hash.replace('#token=', '') });
  const queue = await busApi(api, bus.name).queue({}, 'a/b 100%');
  await queue.send({ body: 'x', properties: { text: 'a+b c' } });
  expect((await queue.browse({ selector: "text = 'a+b c'" })).messages).toMatchObject([
    { body: 'x' },
  ]);
  expect((await api.call('GET', '/v1/openapi.json')).paths).toHaveProperty(['/v1/buses']);
});
