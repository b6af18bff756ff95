import { folderOf } from '../../shared/api/mq/property-folders.ts';
import type { Properties, Property } from '../../shared/api/values/property-values.ts';
import {
  faultIn,
  plainProperty,
  type propertyTypes,
  typedProperty,
} from '../../shared/api/values/property-values.ts';
import { quoted } from '../../shared/errors.ts';
import { hex } from '../../shared/records/ids.ts';
import { MqRefusal } from './errors.ts';

// The `ibm-mq-usr` header: `name;value;type`, with commas between, and strings in double quotes.

const TYPES = ['boolean', 'byte', 'short', 'integer', 'long', 'float', 'double', 'string'];
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
const NAME = /^[A-Za-z_$][\w$-]*$/;

export function readUserProperties(header: string): Properties {
  const entry = /\s*([^;,\s]+)\s*;(\s*"(?:[^"\\]|\\.)*"\s*|[^;"]*);\s*(\w+)\s*(?:,|$)/y;
  const found = new Map<string, Property>();
  const refuse = (fault: string): never => {
    throw new MqRefusal(400, 'MQWB0302E', `ibm-mq-usr: ${fault}`);
  };
  // Servers and gateways read other bytes in different ways.
  if (/[^\t -~]/.test(header)) refuse('Write what is not ASCII as \\uXXXX.');
  for (let at = 0, end = header.trimEnd().length; at < end; at = entry.lastIndex) {
    const [, name = '', text = '', given = ''] =
      entry.exec(header) ?? refuse(`Expected name;value;type at character ${at + 1}.`);
    if (!TYPES.includes(given.toLowerCase()))
      refuse(`The type of ${quoted(name)} must be one of ${TYPES.join(', ')}.`);
    const type = given.toLowerCase().replace('integer', 'int') as (typeof propertyTypes)[number];
    if (!NAME.test(name) || folderOf(name) !== 'usr')
      refuse(`${quoted(name)} is not the name of a user property.`);
    const unquoted = text
      .trim()
      .replace(/^"(.*)"$/s, (_, inner: string) =>
        inner.replace(/\\(?:u([\da-f]{4})|(.))/gi, (_, code, character) =>
          code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[character] ?? character),
        ),
      );
    const property = { type, value: type === 'boolean' ? unquoted.toLowerCase() : unquoted };
    const fault = found.has(name) ? 'It is given twice.' : faultIn(property);
    found.set(name, fault ? refuse(`${quoted(name)}: ${fault}`) : plainProperty(property));
  }
  return Object.fromEntries(found);
}

/** Sorted by name. What a header cannot hold in a string is written as `\uXXXX`. */
export function userPropertiesOf(properties: Properties): string {
  const entries = Object.keys(properties)
    .filter((name) => NAME.test(name) && folderOf(name) === 'usr')
    .sort()
    .flatMap((name) => {
      const { type, value } = typedProperty(properties[name] as Property);
      if (value === null || type === 'bytes') return [];
      const text = String(value)
        .replace(/["\\]/g, '\\$&')
        .replace(/[^ -:<-~]/g, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`);
      return `${name};${type === 'string' ? `"${text}"` : text};${type === 'int' ? 'integer' : type}`;
    });
  return entries.join();
}
