import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decodeHeaders } from '../../client/index.ts';
import { scratchFolder } from '../support/embedded.js';
import { inProcess } from '../support/in-process.js';

const folder = join(process.env.BUSWAY_SAMPLES, 'rfh2');
const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));

test.for(readdirSync(folder).filter((name) => name.endsWith('.bin')))(
  '%s decodes as expected, and survives V6COMPAT',
  async (name, { onTestFinished }) => {
    const bytes = readFileSync(join(folder, name));
    const { headers, body } = decodeHeaders(bytes);
    expect(headers).toMatchObject(
      expected[name].headers.map(({ strucLength, format, folders, ...fields }) => ({
        ...fields,
        length: strucLength,
        format: format.trimEnd(),
        folders: folders.map(({ text }) => text),
      })),
    );
    expect(body.toString('hex')).toBe(expected[name].bodyHex);
    const queue = await (await inProcess(onTestFinished))
      .handler()
      .queue({ propertyControl: 'V6COMPAT' });
    const message = { format: 'MQHRF2', bodyBase64: bytes.toString('base64') };
    await queue.send(message);
    expect(await queue.receive({ messageHandle: false })).toMatchObject([message]);
  },
);

function struct(id, length, numbers = {}) {
  const bytes = Buffer.alloc(length);
  bytes.write(id, 'latin1');
  for (const [offset, value] of Object.entries(numbers)) bytes.writeInt32BE(value, Number(offset));
  return bytes;
}

/** An MQPUT of a client channel, big-endian: transmission header, API header, descriptor, put options and message. */
function asPut(message) {
  const descriptor = struct('MD  ', 324, { 4: 1, 24: 273, 28: 1208 });
  descriptor.write('MQHRF2  ', 32, 'latin1');
  const rest = Buffer.concat([
    struct('', 16),
    descriptor,
    struct('PMO ', 128, { 4: 1 }),
    struct('', 4, { 0: message.length }),
    message,
  ]);
  const header = struct('TSH ', 28, {
    4: 28 + rest.length,
    8: 0x01863000,
    20: 273,
    24: 1208 << 16,
  });
  return Buffer.concat([header, rest]);
}

test('tshark reads a header that the broker wrote', async ({ onTestFinished }) => {
  const queue = await (await inProcess(onTestFinished)).handler().queue({ propertyControl: 'ALL' });
  await queue.send({
    body: 'Hello',
    properties: { qty: { type: 'int', value: 7 }, 'app.note': 'a < b' },
  });
  const [{ bodyBase64 }] = await queue.receive({ messageHandle: false });
  const { path, remove } = scratchFolder();
  onTestFinished(remove);
  const [dump, capture] = [join(path, 'put.txt'), join(path, 'put.pcap')];
  writeFileSync(
    dump,
    `0000 ${asPut(Buffer.from(bodyBase64, 'base64')).toString('hex').replace(/../g, '$& ')}\n`,
  );
  execFileSync('text2pcap', ['-q', '-T', '40000,1414', dump, capture], { stdio: 'ignore' });
  const read = execFileSync('tshark', ['-n', '-r', capture, '-d', 'tcp.port==1414,mq', '-V'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  }).toString();

  expect(read).toMatch(/StructID\.*: RFH \s+version\.*: 2/i);
  expect(read).toContain("<usr><qty dt='i4'>7</qty></usr>");
  expect(read).toContain("<app content='properties'><note>a &lt; b</note></app>");
  expect(read).not.toMatch(/malformed/i);
});
