import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { destinationDescriptors } from '../../shared/api/settings/destination-types.ts';
import { fieldTypes } from '../../shared/api/settings/field-types.ts';
import { linkTerms, linkVariants } from '../../shared/api/settings/link.ts';
import { policyTerms } from '../../shared/api/settings/policy.ts';
import { queueDescriptors } from '../../shared/api/settings/queue.ts';
import { subscriptionTerms } from '../../shared/api/settings/subscription.ts';
import { withTables } from '../support/settings-tables.js';

describe('descriptors', () => {
  const all = [
    destinationDescriptors,
    subscriptionTerms,
    linkTerms,
    linkVariants,
    policyTerms,
  ].flatMap(Object.entries);
  const engine = { name: 'main', blockedRetryTimeoutMs: 5000 };
  const namesWhere = (entries, test) =>
    entries.filter(([, one]) => test(one)).map(([name]) => name);

  test('none that is fixed can be inherited, or it would change after creation', () => {
    const inherits = ({ on }) => on.some((scope) => !['queue', 'topicSpace'].includes(scope));
    const entries = Object.entries(destinationDescriptors);
    expect(namesWhere(entries, (one) => one.isFixed && inherits(one))).toEqual([]);
  });

  test('what a policy can set is on topic spaces too, since its pattern matches them', () => {
    const isMissing = ({ on }) => on.includes('policy') && !on.includes('topicSpace');
    // A topic space has no consumer, and its effective settings leave this one false.
    expect(namesWhere(Object.entries(queueDescriptors), isMissing)).toEqual(['receiveExclusive']);
  });

  test('every value that one names is valid for its setting', () => {
    const isWrong = ({ schema, default: given, temporaryQueueDefault, precedence = {} }) => {
      const { prefer = [], unset, yields } = precedence;
      const byDefault = typeof given === 'function' ? given(engine) : given;
      return [byDefault, temporaryQueueDefault, unset, yields, ...prefer].some(
        (value) => value !== undefined && !schema(fieldTypes).safeParse(value).success,
      );
    };
    expect(namesWhere(all, isWrong)).toEqual([]);
  });

  test('every queue setting has a default, and so has every fixed one', () => {
    const needing = [...Object.entries(queueDescriptors), ...all.filter(([, one]) => one.isFixed)];
    expect(namesWhere(needing, (one) => one.default === undefined)).toEqual([]);
  });

  test('only a queue setting is on a policy', () => {
    const others = Object.entries(destinationDescriptors).filter(
      ([name]) => !(name in queueDescriptors),
    );
    expect(namesWhere(others, (one) => one.on.includes('policy'))).toEqual([]);
  });
});

describe("the manual's tables are current (npx vitest run -u rewrites them)", () => {
  const docs = new URL('../../docs/', import.meta.url);
  const read = (page) => readFileSync(new URL(page, docs), 'utf8');
  const pages = readdirSync(docs).filter(
    (page) => page.endsWith('.md') && /^<!-- settings: /m.test(read(page)),
  );

  test('the reference is one of them', () => {
    expect(pages).toContain('settings.md');
  });

  test.each(pages)('%s', async (page) => {
    await expect(withTables(read(page))).toMatchFileSnapshot(`../../docs/${page}`);
  });
});
