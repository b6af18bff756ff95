import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';

const root = new URL('../../', import.meta.url);
const read = (path) => readFileSync(new URL(path, root), 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, captured]) => captured);
const withoutExamples = (markdown) => markdown.replace(/^```.*?^```/gms, '');

const pages = readdirSync(new URL('docs/', root))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

describe('links', () => {
  /** As GitHub makes them from headings. */
  const anchorsOf = (page) =>
    captures(withoutExamples(read(page)), /^#+ (.*)$/gm).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );

  const linksOf = (page) =>
    captures(withoutExamples(read(page)), /\]\(([^)\s]+)\)/g).filter((link) => !URL.canParse(link));

  function resolves(link, page) {
    const target = new URL(link, new URL(page, root));
    const anchor = target.hash.slice(1);
    return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
  }

  test.each(['README.md', 'CONTRIBUTING.md', ...pages])(
    'all in %s lead to a file and a heading',
    (page) => {
      expect(linksOf(page).filter((link) => !resolves(link, page))).toEqual([]);
    },
  );

  test('every page is in the README', () => {
    expect(linksOf('README.md')).toEqual(expect.arrayContaining(pages));
  });
});

describe("the vendors' properties", () => {
  const api = JSON.parse(read('docs/openapi.json'));

  function choicesIn({ $ref, type, enum: values = [], anyOf = [] }) {
    if ($ref) return choicesIn(api.components.schemas[$ref.split('/').at(-1)]);
    return type === 'boolean' ? [true, false] : [...values, ...anyOf.flatMap(choicesIn)];
  }

  /** Every field and parameter of the API, as `name`, and its choices as `name: value`. */
  function termsIn(node, terms = new Set()) {
    if (typeof node !== 'object' || node === null) return terms;
    const fields = node.in
      ? { [node.name]: node.schema }
      : node.type === 'object' && node.properties;
    for (const [name, schema = {}] of Object.entries(fields || {})) {
      terms.add(name);
      for (const value of choicesIn(schema)) terms.add(`${name}: ${value}`);
    }
    for (const child of Object.values(node)) termsIn(child, terms);
    return terms;
  }

  /** `GET /v1/deployment`, or the end of a path: `GET …/points`. */
  function isRoute(text) {
    const [, method, isEnd, path] = /^([A-Z]+) (…)?(\/.*)$/.exec(text) ?? [];
    return Object.entries(api.paths).some(
      ([whole, operations]) =>
        operations[method?.toLowerCase()] && (isEnd ? whole.endsWith(path) : whole === path),
    );
  }

  const tables = captures(read('docs/properties.md'), /((?:^\|.*\n)+)/gm).map((table) =>
    table
      .trim()
      .split('\n')
      .map((row) => row.split('|').map((cell) => cell.trim())),
  );

  test('every setting, value and route in a Busway column is in the API', () => {
    const terms = termsIn(api);
    expect(tables).not.toEqual([]);
    for (const [head, , ...rows] of tables) {
      const named = rows.flatMap((row) => captures(row[head.indexOf('Busway')] ?? '', /`(.*?)`/g));
      expect(named, `the table of "${head[1]}"`).not.toEqual([]);
      expect(named.filter((text) => !terms.has(text) && !isRoute(text))).toEqual([]);
    }
  });
});
