import { Document, Scalar, visit } from 'yaml';
import { readText } from '../../validation/text-file.ts';
import type { Definitions } from '../schemas/definitions.ts';
import { checkedDefinitions } from '../schemas/definitions.ts';
import { fromYaml } from './yaml.ts';

export const parseDefinitions = (text: string) => checkedDefinitions(fromYaml(text));

/** The start of what is written as a secret, however wrongly. */
const SECRET_START = /\b(?:apiKey|secret)["']?[ \t:=]+["']?([^\s"',{}]{8})/gi;

/** An error quotes what it cannot read, and that may be a secret. */
function withoutSecrets(message: string, text: string): string {
  const starts = Array.from(text.matchAll(SECRET_START), ([, start]) => start as string);
  return message.replace(/[^\s",]+/g, (word) =>
    starts.some((start) => word.includes(start)) ? '(secret)' : word,
  );
}

export function readDefinitions(file: string): Definitions {
  const text = readText(file);
  try {
    return parseDefinitions(text);
  } catch (error) {
    throw new Error(`${file}: ${withoutSecrets((error as Error).message, text)}`);
  }
}

function toYaml(definitions: Definitions): string {
  const document = new Document(definitions, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      // Without quotes, this name would be read as a merge.
      if (node.value === '<<') node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0 });
}

export const formatDefinitions = (definitions: Definitions, isJson: boolean) =>
  isJson ? `${JSON.stringify(definitions, null, 2)}\n` : toYaml(definitions);
