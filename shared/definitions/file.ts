import { stringify } from 'yaml';
import { readText } from '../validation/text-file.ts';
import type { Definitions } from './schema.ts';
import { checkedDefinitions } from './schema.ts';
import { fromYaml } from './yaml.ts';

export const parseDefinitions = (text: string) => checkedDefinitions(fromYaml(text));

export function readDefinitions(file: string): Definitions {
  const text = readText(file);
  try {
    return parseDefinitions(text);
  } catch (error) {
    throw new Error(`${file}: ${(error as Error).message}`);
  }
}

export const formatDefinitions = (definitions: Definitions, isJson: boolean) =>
  isJson
    ? `${JSON.stringify(definitions, null, 2)}\n`
    : stringify(definitions, { aliasDuplicateObjects: false, lineWidth: 0 });
