import type { Document, Node, Scalar } from 'yaml';
import { isPair, isScalar, Lexer, LineCounter, Parser, parseDocument, visit } from 'yaml';
import { invalid, quoted } from '../../errors.ts';
import { wholeDouble } from '../../validation/json.ts';

/** Far beyond any definitions. The library recurses, and a full stack can end the process there. */
const DEEPEST = 100;

/** How many characters aliases may stand for. The library's own limit misses those of empty lists and maps. */
const MOST_REPEATED = 50_000_000;

type Refuse = (fault: string, at?: number) => never;

function checkDepth(text: string): void {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > DEEPEST) throw invalid(`It is nested more than ${DEEPEST} deep.`);
  }
}

/** The library's own search for repeated keys takes the square of their number. */
function checkKeys(document: Document, refuse: Refuse): void {
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((pair) => pair.key as Scalar)) {
        if (seen.has(key.value))
          refuse(`${quoted(String(key.value))} is there twice`, key.range?.[0]);
        seen.add(key.value);
      }
    },
  });
}

function checkAliases(document: Document, refuse: Refuse): void {
  const anchors = new Map<string, Node>();
  const repeatedIn = new Map<unknown, number>();
  visit(document, {
    Value(_, node) {
      if (node.anchor) anchors.set(node.anchor, node);
    },
    Alias(_, alias, path) {
      const named = anchors.get(alias.source);
      if (!named || path.includes(named))
        refuse(
          `${quoted(`*${alias.source}`)} needs quotes, or an anchor that ends before it`,
          alias.range?.[0],
        );
      const [start = 0, end = 0] = named.range ?? [];
      const length = end - start + (repeatedIn.get(named) ?? 0);
      for (const outer of path) repeatedIn.set(outer, (repeatedIn.get(outer) ?? 0) + length);
      if ((repeatedIn.get(document) ?? 0) > MOST_REPEATED)
        refuse(`Aliases repeat more than ${MOST_REPEATED} characters`, alias.range?.[0]);
    },
  });
}

/** Where a file has typed properties. A name has no line break, so that can part the steps. */
const PROPERTIES =
  /^buses\n.*\n(destinations|mediations)\n.*\n(contextProperties|handlers\nproperties)$/;

/** As in a request, a property that is written with a fraction or an exponent is a double. */
function keepDoubles(document: Document): void {
  visit(document, {
    Pair(_, pair, path) {
      const { value } = pair;
      if (!isScalar(value) || !Number.isInteger(value.value)) return;
      if (!/^[^x]*[.e]/i.test(value.source ?? '')) return;
      const keys = path.filter(isPair).map(({ key }) => (key as Scalar).value);
      if (PROPERTIES.test(keys.join('\n')))
        pair.value = document.createNode(wholeDouble(value.value as number));
    },
  });
}

/** JSON is YAML too. */
export function fromYaml(given: string): unknown {
  const text = given.replace(/\r\n?/g, '\n');
  checkDepth(text);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    // It would quote the line for each fault, and one long line can have thousands.
    prettyErrors: false,
    uniqueKeys: false,
    // A key such as 007 is a name.
    stringKeys: true,
    merge: true,
  });
  const refuse: Refuse = (fault, at = 0) => {
    const { line, col } = lineCounter.linePos(at);
    throw invalid(`${fault}, at line ${line}, column ${col}.`);
  };
  // First, since a pattern such as *.audit without its quotes leads to faults that say less.
  checkAliases(document, refuse);
  const [error] = document.errors;
  if (error) refuse(error.message, error.pos[0]);
  if (!document.contents) throw invalid('It is empty. For no definitions, write {}.');
  checkKeys(document, refuse);
  keepDoubles(document);
  try {
    return document.toJS({ maxAliasCount: -1 });
  } catch (fault) {
    // Such as a merge of what is not a map.
    throw invalid(`${(fault as Error).message}.`);
  }
}
