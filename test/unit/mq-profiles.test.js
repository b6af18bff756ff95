import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importerFor } from '../../importers/mqsc/importer.ts';
import { Rights } from '../../shared/access/rights.ts';
import { migrate } from '../support/migration.js';

/** The most specific first, each with the names that it covers. */
const PROFILES = [
  ['AB.CD', /^AB\.CD$/],
  ['AB.CD.E', /^AB\.CD\.E$/],
  ['AB.C?', /^AB\.C[^.]$/],
  ['AB.C*', /^AB\.C[^.]*$/],
  ['AB.*', /^AB\.[^.]*$/],
  ['AB.**.E', /^AB\.(.*\.)?E$/],
  ['AB.**', /^AB(\..*)?$/],
  ['*.CD', /^[^.]*\.CD$/],
  ['**', /./],
];
const NAMES = ['AB', 'AB.CD', 'AB.CD.E', 'AB.CX', 'AB.CXY', 'AB.X', 'AB.X.Y', 'AB.E', 'X.CD', 'X'];
const ROLES = { PUT: 'sender', GET: 'receiver', BROWSE: 'browser' };
const GRANTEES = ["PRINCIPAL('ann')", "GROUP('g')"];

const command = fc.record({
  verb: fc.constantFrom('AUTHADD', 'AUTHADD', 'AUTHRMV', 'DELETE'),
  profile: fc.constantFrom(...PROFILES.map(([profile]) => profile)),
  grantee: fc.constantFrom(...GRANTEES),
  authorities: fc.subarray(Object.keys(ROLES)),
});

const textOf = ({ verb, profile, grantee, authorities }) =>
  `${verb === 'DELETE' ? verb : 'SET'} AUTHREC PROFILE('${profile}') OBJTYPE(QUEUE) ${grantee} ${verb === 'DELETE' ? '' : `${verb}(${authorities.join() || 'NONE'})`}`;

/** For each of a user and its groups the most specific record counts, and those add up. */
function authoritiesInMq(commands, name) {
  const records = new Map();
  for (const { verb, profile, grantee, authorities } of commands) {
    const held = records.get(grantee + profile) ?? [];
    if (verb === 'DELETE') records.delete(grantee + profile);
    else if (verb === 'AUTHADD') records.set(grantee + profile, [...held, ...authorities]);
    else
      records.set(
        grantee + profile,
        held.filter((one) => !authorities.includes(one)),
      );
  }
  return GRANTEES.flatMap((grantee) => {
    const [profile] =
      PROFILES.find(([one, covers]) => covers.test(name) && records.has(grantee + one)) ?? [];
    return records.get(grantee + profile) ?? [];
  });
}

test('the most specific profile decides, however the commands are split into scripts', () => {
  fc.assert(
    fc.property(fc.array(fc.array(command, { minLength: 1 }), { maxLength: 3 }), (scripts) => {
      let { definitions } = migrate(importerFor, 'DEFINE QLOCAL(AB)\nDEFINE QLOCAL(AB.CD)');
      for (const script of scripts) {
        const text = script.map(textOf).join('\n');
        ({ definitions } = migrate(importerFor, text, { isLive: true, definitions }));
      }
      const { grants = [] } = definitions.buses.default;
      const rights = new Rights({ user: 'ann' }, { groups: ['g'] }, [
        { role: 'connector' },
        ...grants,
      ]);
      for (const name of NAMES) {
        const inMq = authoritiesInMq(scripts.flat(), name);
        for (const [authority, role] of Object.entries(ROLES))
          expect(rights.onName(role, name), `${role} on ${name}`).toBe(inMq.includes(authority));
      }
    }),
    { seed: 2035, numRuns: 300 },
  );
});

test('so it does for topic objects and model queues, in either order', () => {
  const records = [
    "PROFILE('**') OBJTYPE(TOPIC) AUTHADD(SUB)",
    "PROFILE('SYSTEM.BASE.TOPIC') OBJTYPE(TOPIC) AUTHADD(NONE)",
    "PROFILE('HR') OBJTYPE(TOPIC) AUTHADD(PUB)",
    "PROFILE('**') OBJTYPE(QUEUE) AUTHADD(GET)",
    "PROFILE('SYSTEM.DEFAULT.MODEL.QUEUE') OBJTYPE(QUEUE) AUTHADD(INQ)",
  ].map((record) => `SET AUTHREC GROUP('g') ${record}`);
  const topics = ["DEFINE TOPIC(HR) TOPICSTR('hr')", "DEFINE TOPIC(NEWS) TOPICSTR('news')"];
  for (const lines of [records, records.toReversed()]) {
    const { grants } = migrate(importerFor, [...topics, ...lines].join('\n')).definitions.buses
      .default;
    const held = grants.flatMap(({ role, topic }) =>
      topic !== undefined || role === 'creator' ? `${role} ${topic}` : [],
    );
    expect(held.sort()).toEqual(['receiver news', 'sender hr']);
  }
});
