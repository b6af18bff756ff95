import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  decodeHeaders,
  decodeMessage,
  encodeHeaders,
  encodeMessage,
  MalformedHeader,
} from '../../client/index.ts';
import { typedProperty, valueOfProperty } from '../../shared/api/values/property-values.ts';

const seeded = { seed: 7, numRuns: 400 };
const withFolders = (...folders) => encodeHeaders([{ folders }]);

test('a header has the bytes that MQ writes, in either byte order', () => {
  const message = { body: 'Hi', properties: { n: { type: 'int', value: 7 } } };
  const folder = Buffer.from("<usr><n dt='i4'>7</n></usr> Hi").toString('hex');
  const fields = (...parts) => parts.join('').replaceAll(' ', '');
  expect(encodeMessage(message).toString('hex')).toBe(
    fields(
      '52464820 00000002 00000044 00000111 000004b8 4d51535452202020 00000000 000004b8 0000001c',
      folder,
    ),
  );
  expect(encodeMessage(message, { byteOrder: 'little' }).toString('hex')).toBe(
    fields(
      '52464820 02000000 44000000 22020000 b8040000 4d51535452202020 00000000 b8040000 1c000000',
      folder,
    ),
  );
});

test.for([
  ['<x></x>', ''],
  ['<x/>', ''],
  ['<x> a &amp;&lt;&gt;&quot;&apos;&#233;\r\n</x>', ' a &<>"\'é\r\n'],
  ["<x xsi:nil='true'></x>", { type: 'string', value: null }],
  ['<x dt="boolean">1</x>', true],
  ["<x dt='i1'>-128</x>", { type: 'byte', value: -128 }],
  ["<x dt='i2'> 300 </x>", { type: 'short', value: 300 }],
  ["<x dt='i4'>7</x>", { type: 'int', value: 7 }],
  ["<x dt='i8'>9007199254740993</x>", { type: 'long', value: '9007199254740993' }],
  ["<x dt='int'>7</x>", 7],
  ["<x dt='r4'>1.10000002</x>", { type: 'float', value: '1.1' }],
  ["<x dt='r8'>2.5E-3</x>", 0.0025],
  ["<x dt='bin.hex'>00ff</x>", { type: 'bytes', value: '00ff' }],
])('%s is read', ([element, x]) => {
  expect(decodeMessage(withFolders(`<usr>\n ${element}</usr>\0 ignored`)).properties).toEqual({
    x,
  });
});

test('JMS fields have their own elements, and other folders their own names', () => {
  const fields = {
    type: 'Order',
    correlationId: 'c',
    groupId: 'g',
    replyTo: { bus: 'QM1', destination: 'R' },
    priority: 7,
    expiresAt: 5,
    persistent: false,
  };
  const properties = { 'app.customer.id': 'x', MQTopicString: 'a/b' };
  const bytes = encodeMessage({ ...fields, properties, body: Buffer.of(1) });
  expect(decodeHeaders(bytes).headers[0].folders).toEqual([
    '<mcd><Type>Order</Type></mcd>',
    '<jms><Rto>queue://QM1/R</Rto><Exp>5</Exp><Cid>c</Cid><Dlv>1</Dlv><Pri>7</Pri><Gid>g</Gid></jms>',
    '<mqps><Top>a/b</Top></mqps>',
    "<app content='properties'><customer><id>x</id></customer></app>",
  ]);
  expect(decodeMessage(bytes)).toMatchObject({
    ...fields,
    properties,
    format: '',
    body: Buffer.of(1),
  });
});

const chain = Buffer.concat([
  encodeHeaders([
    {
      version: 1,
      pairs: [
        ['MQPSTopic', 'a b'],
        ['Note', 'say "hi"'],
      ],
    },
    {
      byteOrder: 'little',
      nameValueCcsid: 1200,
      folders: ['<usr><a>é</a></usr>', '<psc><Topic>t</Topic></psc>'],
    },
    { format: 'MQSTR', folders: ["<usr><b dt='r8'>1.5</b></usr>"] },
  ]),
  Buffer.from('body'),
]);

test('headers are chained, each in its own version, byte order and character set', () => {
  expect(chain.toString('latin1')).toContain('MQPSTopic "a b" Note "say ""hi"""');
  expect(decodeMessage(chain)).toMatchObject({
    headers: [
      {
        format: 'MQHRF2',
        encoding: 546,
        pairs: [
          ['MQPSTopic', 'a b'],
          ['Note', 'say "hi"'],
        ],
      },
      { byteOrder: 'little' },
      { format: 'MQSTR' },
    ],
    properties: { a: 'é', b: 1.5 },
    body: Buffer.from('body'),
  });
});

const patched = (at, ...bytes) =>
  withFolders('<usr></usr>').fill(Buffer.from(bytes), at, at + bytes.length);

test.for([
  ['another id', patched(0, 0x58), 0],
  ['EBCDIC', patched(0, 0xd9, 0xc6, 0xc8, 0x40), 0],
  ['version 3', patched(7, 3), 4],
  ['a length past the end', patched(8, 0x7f), 8],
  ['an unknown character set', patched(35, 1), 32],
  ['a folder past the end', patched(39, 99), 36],
  ['bytes that are not UTF-8', patched(45, 0xff), 40],
  [
    'a header that is announced and missing',
    encodeHeaders([{ format: 'MQHRF2', folders: [] }]),
    36,
  ],
  ['tags that do not match', withFolders('<usr><é>1</b></usr>'), 50],
  ['a bare ampersand', withFolders('<usr><a>&</a></usr>'), 48],
  ['a number out of range', withFolders("<usr><a dt='i1'>200</a></usr>"), 45],
  ['an unknown type', withFolders("<usr><a dt='i3'>2</a></usr>"), 45],
  ['nesting without end', withFolders('<a>'.repeat(20_000)), 424],
])('%s is refused with its offset', ([, bytes, offset]) => {
  expect(() => decodeMessage(bytes)).toThrow(
    expect.objectContaining({ name: 'MalformedHeader', offset }),
  );
});

const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...'.<>&\'"_x0A\0\r\n '),
    fc.string({ unit: 'binary', maxLength: 1 }),
  ),
});
const whole = (type, bits) =>
  fc
    .bigInt(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n)
    .map((value) => ({ type, value: String(value) }));
const anyProperty = fc.oneof(
  anyText,
  fc.boolean(),
  fc.integer(),
  ...[
    ['byte', 8n],
    ['short', 16n],
    ['int', 32n],
    ['long', 64n],
  ].map(([type, bits]) => whole(type, bits)),
  fc.float().map((value) => ({ type: 'float', value: String(value) })),
  fc.double().map((value) => ({ type: 'double', value: String(value) })),
  fc.uint8Array().map((bytes) => ({ type: 'bytes', value: Buffer.from(bytes).toString('hex') })),
  fc.constant({ type: 'string', value: null }),
);
const anyName = fc
  .oneof(
    anyText,
    fc.constantFrom(
      'usr.a',
      'a',
      'a.b',
      'a.b.c',
      'mqps.Top',
      'MQTopicString',
      '_x0041_',
      'constructor',
    ),
  )
  .filter(Boolean);

const meaning = (properties) =>
  new Map(
    Object.entries(properties).map(([name, one]) => [
      name,
      [typedProperty(one).type, valueOfProperty(one) ?? one.value],
    ]),
  );

test('whatever is encoded is decoded as the same properties and body', () => {
  const options = fc.record({
    byteOrder: fc.constantFrom('big', 'little'),
    nameValueCcsid: fc.constantFrom(1208, 1200),
  });
  fc.assert(
    fc.property(
      fc.dictionary(anyName, anyProperty),
      fc.uint8Array(),
      options,
      (properties, body, terms) => {
        const bytes = encodeMessage({ properties, body }, terms);
        const decoded = decodeMessage(bytes);
        expect([meaning(decoded.properties), decoded.body, decoded.headers[0].length % 4]).toEqual([
          meaning(properties),
          Buffer.from(body),
          0,
        ]);
      },
    ),
    seeded,
  );
});

test('mutated bytes give a value no larger than themselves, or an error with an offset among them', () => {
  const edit = fc.tuple(
    fc.nat(chain.length - 1),
    fc.oneof(fc.nat(255), fc.constantFrom(0, 0x7f, 0xff, ...Buffer.from('<>/&"'))),
  );
  const outcomes = new Set();
  fc.assert(
    fc.property(
      fc.array(edit, { minLength: 1, maxLength: 4 }),
      fc.nat(2 * chain.length),
      (edits, end) => {
        const bytes = Buffer.from(chain.subarray(0, end));
        for (const [at, byte] of edits) bytes[at] = byte;
        let decoded;
        try {
          decoded = decodeMessage(bytes);
        } catch (error) {
          expect([error instanceof MalformedHeader, error.offset <= bytes.length]).toEqual([
            true,
            true,
          ]);
        }
        expect(JSON.stringify(decoded?.properties ?? {}).length).toBeLessThanOrEqual(
          bytes.length + 2,
        );
        outcomes.add(Boolean(decoded));
      },
    ),
    { ...seeded, numRuns: 5000 },
  );
  expect(outcomes.size).toBe(2);
});
