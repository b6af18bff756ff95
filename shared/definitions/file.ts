import type { Scalar } from 'yaml';
import { LineCounter, parseDocument, stringify, visit } from 'yaml';
import { quoted } from '../errors.ts';
import { readText } from '../validation/text-file.ts';
import type { Definitions } from './schema.ts';
import { checkedDefinitions } from './schema.ts';

function fromYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  // Its own search for repeated keys takes the square of their number. A key such as 007 is a name.
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), {
    lineCounter,
    uniqueKeys: false,
    stringKeys: true,
    merge: true,
  });
  const [error] = document.errors;
  if (error) throw new Error(error.message.replace(/:\n.*/s, '.'));
  if (!document.contents) throw new Error('It is empty. For no definitions, write {}.');
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        const { value, range } = key as Scalar;
        const { line } = lineCounter.linePos(range?.[0] ?? 0);
        if (seen.has(value))
          throw new Error(`${quoted(String(value))} is there twice, at line ${line}.`);
        seen.add(value);
      }
    },
  });
  return document.toJS({ maxAliasCount: 100_000 });
}

/** JSON is YAML too. */
export function readDefinitions(file: string): Definitions {
  const text = readText(file);
  try {
    return checkedDefinitions(fromYaml(text));
  } catch (error) {
    throw new Error(`${file}: ${(error as Error).message}`);
  }
}

export const formatDefinitions = (definitions: Definitions, isJson: boolean) =>
  isJson
    ? `${JSON.stringify(definitions, null, 2)}\n`
    : stringify(definitions, { aliasDuplicateObjects: false, lineWidth: 0 });
