import { grouped } from '../../collections.ts';
import { limits } from '../../limits.ts';
import type { Properties, Property } from '../values/property-values.ts';
import { faultIn, plainProperty, typedProperty } from '../values/property-values.ts';
import type { Leaf } from './folders.ts';
import { escaped, MalformedHeader, parseFolder } from './folders.ts';
import type { DecodedHeader, MqHeader } from './headers.ts';
import { UTF_8 } from './headers.ts';

// Properties as folders. The property `x` is in `usr`; `f.x` is in `f`, and `f.g.x` in a group there.

const JMS_FOLDERS = ['mcd', 'jms', 'usr', 'mqext'];
const PROPERTY_FOLDERS = [
  ...JMS_FOLDERS,
  'mqps',
  'mqpse',
  'mq_usr',
  'sib',
  'sib_context',
  'sib_usr',
  'ibm',
  'mq',
  'mqema',
  'mq_svc',
  'mqtt',
];

const SYNONYMS = new Map([
  ['MQTopicString', 'mqps.Top'],
  ['MQIsRetained', 'mqps.Ret'],
  ['MQSubUserData', 'mqps.Sud'],
  ['MQPubOptions', 'mqps.Pub'],
  ['MQPubLevel', 'mqps.Pbl'],
  ['MQPubTime', 'mqpse.Pts'],
  ['MQPubSeqNum', 'mqpse.Seq'],
  ['MQPubStrIntData', 'mqpse.Sid'],
  ['MQPubFormat', 'mqpse.Pfmt'],
  ['JMSXGroupSeq', 'jms.Seq'],
]);
const BY_ELEMENT = new Map([...SYNONYMS].map(([name, element]) => [element, name]));

const DT = {
  boolean: 'boolean',
  byte: 'i1',
  short: 'i2',
  int: 'i4',
  long: 'i8',
  float: 'r4',
  double: 'r8',
  bytes: 'bin.hex',
  string: 'string',
} as const;
const TYPE_OF = new Map<string, keyof typeof DT>([
  ['int', 'long'],
  ...Object.entries(DT).map(([type, dt]) => [dt, type] as [string, keyof typeof DT]),
]);

function pathOf(name: string): string[] {
  const path = (SYNONYMS.get(name) ?? name).split('.');
  // What could not come back under the same name from a folder of its own stays whole, in `usr`.
  const isNested =
    path.length > 1 && !path.includes('') && path[0] !== 'usr' && !BY_ELEMENT.has(name);
  return isNested ? path : ['usr', name];
}

export const folderOf = (name: string) => pathOf(name)[0] as string;
export const isJmsProperty = (name: string) => JMS_FOLDERS.includes(folderOf(name));

/** Any name can be a property's here, so what an element's cannot hold is written as `_xHHHH_`. */
const toElement = (name: string) =>
  name.replace(/_(?=x[\dA-F]{4})|^[^\p{L}_]|[^\p{L}\p{N}_-]/gu, (character) =>
    character.replace(
      /./gs,
      (unit) => `_x${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
    ),
  );

const fromElement = (name: string) =>
  name.replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));

function elementFor(name: string, property: Property): string {
  const { type, value } = typedProperty(property);
  const attribute =
    value === null ? " xsi:nil='true'" : type === 'string' ? '' : ` dt='${DT[type]}'`;
  const text = type === 'boolean' ? Number(String(value) === 'true') : (value ?? '');
  return `<${name}${attribute}>${escaped(String(text))}</${name}>`;
}

function elementsFor(entries: [path: string[], Property][], depth: number): string {
  const elements = [...grouped(entries, ([path]) => path[depth] as string)].map(([name, some]) => {
    const tag = toElement(name);
    const inner = some.filter(([path]) => path.length > depth + 1);
    const marker = depth === 0 && !PROPERTY_FOLDERS.includes(name) ? " content='properties'" : '';
    const leaves = some.flatMap(([path, property]) =>
      path.length === depth + 1 ? elementFor(tag, property) : [],
    );
    return (
      leaves.join('') +
      (inner.length > 0 ? `<${tag}${marker}>${elementsFor(inner, depth + 1)}</${tag}>` : '')
    );
  });
  return elements.join('');
}

/** One folder for each that the properties are in, those of JMS first. */
export function toFolders(properties: Properties): string[] {
  const entries = Object.entries(properties).map(([name, property]): [string[], Property] => [
    pathOf(name),
    property,
  ]);
  const rank = (folder = '') =>
    PROPERTY_FOLDERS.includes(folder) ? PROPERTY_FOLDERS.indexOf(folder) : PROPERTY_FOLDERS.length;
  return [...grouped(entries, ([path]) => path[0])]
    .sort(([a], [b]) => rank(a) - rank(b))
    .map(([, some]) => elementsFor(some, 0));
}

/** The fewest digits that give the same float. */
function asFloat(text: string): string {
  const value = Math.fround(Number(text));
  if (!Number.isFinite(value) || value === 0 || text === '') return text;
  const shortest = [1, 2, 3, 4, 5, 6, 7, 8, 9]
    .map((digits) => Number(value.toPrecision(digits)))
    .find((one) => Math.fround(one) === value);
  return String(shortest);
}

function propertyIn({ text, attributes }: Leaf, fail: (fault: string) => never): Property {
  if (['true', '1'].includes(attributes['xsi:nil'] ?? '')) return { type: 'string', value: null };
  const type =
    TYPE_OF.get((attributes.dt ?? 'string').toLowerCase()) ??
    fail(`dt must be one of ${[...TYPE_OF.keys()].join(', ')}.`);
  if (type === 'string') return text;
  const written = text.trim();
  const value =
    type === 'boolean'
      ? ({ 0: 'false', 1: 'true' }[written] ?? written.toLowerCase())
      : type === 'float'
        ? asFloat(written)
        : written;
  const fault = faultIn({ type, value });
  return fault ? fail(fault) : plainProperty({ type, value });
}

/** The properties in a chain of headers, and the headers with only their other folders. Throws `MalformedHeader`. */
export function takeProperties(headers: DecodedHeader[]): {
  properties: Properties;
  rest: MqHeader[];
} {
  const found = new Map<string, Property>();
  const rest = headers.flatMap((header): MqHeader[] => {
    if (header.version === 1) return [header];
    const folders = header.folders.filter((text, index) => {
      const fail = (at: number, fault: string): never => {
        const bytes = Buffer.byteLength(
          text.slice(0, at),
          header.nameValueCcsid === UTF_8 ? 'utf8' : 'utf16le',
        );
        throw new MalformedHeader((header.folderOffsets[index] ?? 0) + bytes, fault);
      };
      if (text === '') return false;
      const { name, attributes, leaves } = parseFolder(text, fail);
      if (!PROPERTY_FOLDERS.includes(name) && attributes.content !== 'properties') return true;
      for (const leaf of leaves) {
        const path = leaf.path.map(fromElement);
        const full = (name === 'usr' ? path.slice(1) : path).join('.');
        const own = name === 'usr' ? full : (BY_ELEMENT.get(full) ?? full);
        if (own === '__proto__' || own.length > limits.nameLength || !own.isWellFormed()) {
          fail(
            leaf.at,
            `A property's name has at most ${limits.nameLength} characters, and is not "__proto__".`,
          );
        }
        // As in MQ, the first of a name counts.
        if (!found.has(own))
          found.set(
            own,
            propertyIn(leaf, (fault) => fail(leaf.at, fault)),
          );
      }
      return false;
    });
    return folders.length > 0 ? [{ ...header, folders }] : [];
  });
  return { properties: Object.fromEntries(found), rest };
}
