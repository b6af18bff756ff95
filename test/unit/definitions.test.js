import { expect, test } from 'vitest';
import { formatDefinitions, parseDefinitions } from '../../shared/api/definitions/file.ts';
import { exported } from '../../shared/api/definitions/normal-form.ts';
import { plan } from '../../shared/api/definitions/plan.ts';

test('an export deletes nothing when it is applied, whatever the names', () => {
  const stored = ['__proto__', '__proto___', 'constructor', '<<'].flatMap((name) => [
    { kind: 'user', name, settings: { description: name } },
    { kind: 'bus', bus: name, name, settings: {} },
    { kind: 'destination', bus: name, name, settings: { type: 'queue' } },
  ]);
  const definitions = parseDefinitions(formatDefinitions(exported(stored), false));
  expect(plan(stored, definitions, { deletes: () => true, secrets: {} }).steps).toEqual([]);
});

test('a false useAllQueuePoints needs a list, and then is no difference', () => {
  const alias = { type: 'alias', target: 'q' };
  const scoped = { ...alias, queuePoints: ['q@main'] };
  const stored = [
    { kind: 'bus', bus: 'b', name: 'b', settings: {} },
    { kind: 'destination', bus: 'b', name: 'a', settings: scoped },
  ];
  const stepsTo = (settings) =>
    plan(
      stored,
      { buses: { b: { destinations: { a: { ...settings, useAllQueuePoints: false } } } } },
      { deletes: () => false, secrets: {} },
    ).steps;
  expect(stepsTo(scoped)).toEqual([]);
  expect(() => stepsTo(alias)).toThrow('set queuePoints to the points that "a" may use');
});

test("a file is told that a policy cannot have a destination's setting", () => {
  expect(() => parseDefinitions('buses: {b: {policies: {x: {mediation: m}}}}')).toThrow(
    'A policy cannot have the setting "mediation".',
  );
});

test('subscriptions on a destination that lacks its type are refused before anything changes', () => {
  const definitions = parseDefinitions('buses: {b: {destinations: {t: {subscriptions: {s: }}}}}');
  expect(() => plan([], definitions, { deletes: () => true, secrets: {} })).toThrow(
    'The subscription s of t on bus b is on a queue.',
  );
});
