import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromYaml } from '../../../shared/api/definitions/yaml.ts';
import { atOnce } from '../../../shared/ports/pace.ts';
import { parseJson, parseProperties, partsOf } from '../../../shared/validation/json.ts';
import { scanJson } from '../../../shared/validation/json-scan.ts';
import { fuzz, textLike, unlessRefused } from '../../support/fuzz.js';

const SAMPLE = '{"a": [1, -2.5e+3, true, null, {}, [ ]], "b\\"\\u00e9": {"c": "\\\\\\n"}, "": 0}';
const double = (value) => ({ type: 'double', value });

test('the scan accepts what JSON.parse accepts, and finds the same parts', () => {
  fuzz(5000, fc.oneof(textLike(SAMPLE, '[0]'), fc.json()), (text) => {
    const parsed = unlessRefused(
      (error) => error instanceof SyntaxError,
      () => JSON.parse(text),
    );
    expect(atOnce(scanJson(text))).toBe(parsed !== undefined);
    if (typeof parsed !== 'object' || !parsed) return;
    const parts = atOnce(partsOf(text)).map(([name, part], index) => [
      name ?? index,
      JSON.parse(part),
    ]);
    expect(Object.entries(Object.fromEntries(parts))).toEqual(Object.entries(parsed));
  });
});

test.for([
  ['{"a": 1.0}', { a: double(1) }],
  ['{"a"\n:\n-2.50E1}', { a: double(-25) }],
  ['{"a": -0.0}', { a: double('-0') }],
  ['{"a": 1e21}', { a: double(1e21) }],
  ['{"a\\\\": 1.0}', { 'a\\': double(1) }],
  ['{"a": 1.0, "a": 1}', { a: 1 }],
  ['{"a": "\\"b\\": 1.0", "b": 1.05}', { a: '"b": 1.0', b: 1.05 }],
  ['{"a": {"type": "int", "value": 1.0}}', { a: { type: 'int', value: 1 } }],
  ['{"properties": {"type": "int", "value": 1.0}}', { properties: { type: 'int', value: 1 } }],
])('the properties %s keep their types', ([text, properties]) => {
  expect(parseProperties(text)).toEqual(properties);
  expect(parseJson(`{"max": 1.0, "propert\\u0069es": ${text}}`)).toEqual({ max: 1, properties });
});

test('a definitions file has doubles only where it has properties', () => {
  const file = `buses: {b: {
    destinations: {context: {maxMessages: 1e3, contextProperties: {a: 2.0, b: 2, c: 0xe}}},
    mediations: {m: {handlers: [{properties: {a: 2e0}}]}}}}`;
  expect(fromYaml(file).buses.b).toEqual({
    destinations: {
      context: { maxMessages: 1000, contextProperties: { a: double(2), b: 2, c: 14 } },
    },
    mediations: { m: { handlers: [{ properties: { a: double(2) } }] } },
  });
});
