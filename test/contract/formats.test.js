import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, inject } from 'vitest';
import { Busway } from '../../client/index.ts';
import { httpHandler } from '../../functions/handlers/http.ts';
import { allRoutes } from '../../functions/routes/all.ts';
import { startEmbedded } from '../../server/embedded.ts';
import { HttpServer } from '../../server/http/server.ts';
import { DynamoStore } from '../../shared/adapters/aws/dynamo-store.ts';
import { systemClock } from '../../shared/ports/clock.ts';
import { contentsOf } from '../formats/contents.js';
import { clientOptions } from '../rig/environment.js';
import { scratchFolder, TEST_KEY } from '../support/embedded.js';
import { inProcess } from '../support/in-process.js';
import { createTable, test } from '../support/ports.js';

// These files stand for what users have stored. They are never written again.
const fixture = (name) =>
  gunzipSync(readFileSync(new URL(`../formats/1/${name}.gz`, import.meta.url)));
const { now, contents } = JSON.parse(fixture('shown.json'));

function clockFromThen() {
  const offset = now - Date.now();
  return { ...systemClock, now: () => Date.now() + offset };
}

async function openFolder({ onTestFinished }) {
  const folder = scratchFolder();
  writeFileSync(join(folder.path, 'busway.db'), fixture('busway.db'));
  const server = await startEmbedded({
    host: '127.0.0.1',
    port: 0,
    folder: folder.path,
    administratorKey: () => TEST_KEY,
    clock: clockFromThen(),
  });
  onTestFinished(() => server.close().then(folder.remove));
  return server.url;
}

async function openTables({ onTestFinished, blobs }) {
  const { payloads, ...tables } = JSON.parse(fixture('tables.json'), (name, value) =>
    name === 'B' ? Buffer.from(value, 'base64') : value,
  );
  const dynamo = new DynamoDBClient(clientOptions(inject('rig').miniStack));
  async function restore(items) {
    const TableName = `format-${randomUUID()}`;
    await createTable(dynamo, TableName);
    for (const Item of items) await dynamo.send(new PutItemCommand({ TableName, Item }));
    return new DynamoStore(dynamo, TableName);
  }
  for (const [id, bytes] of Object.entries(payloads))
    await blobs.put(id, Buffer.from(bytes, 'base64'));
  const { base } = await inProcess(onTestFinished);
  const ports = {
    catalog: await restore(tables.destinations),
    store: await restore(tables.messages),
    blobs,
    clock: clockFromThen(),
  };
  const server = new HttpServer(httpHandler({ ...base, ...ports }, allRoutes));
  await once(server.socket.listen(0, '127.0.0.1'), 'listening');
  server.open();
  onTestFinished(() => server.drain(() => {}));
  return `http://127.0.0.1:${server.socket.address().port}`;
}

test('what was stored in format 1 opens, whole', async ({ onTestFinished, blobs }) => {
  const url = await (inject('rig') ? openTables : openFolder)({ onTestFinished, blobs });
  const connection = { url, apiKey: TEST_KEY };
  // A restart forgets failure counts, unless it is told to keep them.
  const shown = JSON.parse(JSON.stringify(contents), (name, value) =>
    name === 'deliveryCount' ? undefined : value,
  );
  expect(await contentsOf(connection)).toMatchObject(shown);
  const [message] = await new Busway(connection)
    .queue('front')
    .receive({ correlationId: 'order 4711' });
  expect(message.body).toBe('größe');
  await message.acknowledge();
});
