import { expect, test } from 'vitest';
import { formatDefinitions, parseDefinitions } from '../../shared/definitions/file.ts';
import { exported } from '../../shared/definitions/normal-form.ts';
import { plan } from '../../shared/definitions/plan.ts';

test('an export deletes nothing when it is applied, whatever the names', () => {
  const stored = ['__proto__', '__proto___', 'constructor'].flatMap((name) => [
    { kind: 'user', name, settings: { description: name } },
    { kind: 'bus', bus: name, name, settings: {} },
    { kind: 'destination', bus: name, name, settings: { type: 'queue' } },
  ]);
  const definitions = parseDefinitions(formatDefinitions(exported(stored), false));
  expect(plan(stored, definitions, { deletes: () => true, secrets: {} }).steps).toEqual([]);
});
