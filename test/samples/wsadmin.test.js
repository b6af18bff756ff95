import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importerFor } from '../../importers/wsadmin/importer.ts';
import { migrate } from '../support/migration.js';

const page = readFileSync(
  join(process.env.BUSWAY_SAMPLES, '../source/sibus-modify-destination.txt'),
  'utf8',
);

/** Each example lies between the heading that names its language and the next heading. */
const examples = page
  .split(/^Using \w+:\s*$/m)
  .slice(1)
  .map((text) => text.split(/^Example/m)[0]);

const variables = { Qp1: 'q@east', Mp1: 'q@main' };

const live = (more) => ({
  isLive: true,
  definitions: {
    buses: {
      abus: { destinations: { myqueue: {} } },
      bus1: {
        engines: { east: {} },
        mediations: { m: {} },
        destinations: {
          q: { engines: ['main', 'east'], mediation: 'm' },
          MyAlias2: { type: 'alias', target: 'q', queuePoints: ['q@main'] },
        },
      },
    },
  },
  ...more,
});

const failures = ({ findings }) => findings.filter(({ verdict }) => verdict === 'failed');
const scoped = { type: 'alias', target: 'q', queuePoints: ['q@east'], mediationPoints: ['q@main'] };
const outcomes = [
  ['abus', 'myqueue', { receiveAllowed: false }],
  ['abus', 'myqueue', { receiveAllowed: false }],
  ['bus1', 'MyAlias2', scoped],
  ['bus1', 'MyAlias2', scoped],
  ['bus1', 'MyAlias2', { type: 'alias', target: 'q' }],
  ['bus1', 'MyAlias2', { type: 'alias', target: 'q' }],
  ['abus', 'myqueue', { receiveAllowed: false, defaultForwardRoutingPath: ['queue1', 'Queue2'] }],
];

test.for([...examples.keys()])('example %i works on a live broker', (index) => {
  const [bus, name, expected] = outcomes[index];
  const result = migrate(importerFor, examples[index], live({ variables }));
  expect(failures(result)).toEqual([]);
  expect(result.definitions.buses[bus].destinations[name]).toEqual(expected);
});

test.for([0, 1, 4, 5, 6])('example %i can be imported', (index) => {
  const [bus, name] = outcomes[index];
  const result = migrate(importerFor, examples[index]);
  expect(failures(result)).toEqual([]);
  expect(Object.keys(result.definitions.buses[bus].destinations)).toEqual([name]);
});

test.for([2, 3])('example %i names the variables to supply', (index) => {
  const notes = failures(migrate(importerFor, examples[index], live())).map(({ note }) => note);
  expect(notes).toEqual([
    expect.stringContaining('--var Qp1=VALUE'),
    expect.stringContaining('--var Mp1=VALUE'),
  ]);
});

test.for([0, 1, 6])('example %i prints what the page shows', (index) => {
  const normal = (text) =>
    text.replace(/\s+/g, ' ').replace(/(uuid|exceptionDestination)=[^,]*/g, '$1');
  const { printed } = migrate(importerFor, examples[index], live({ uuidOf: () => 'U' }));
  expect(printed.filter((line) => line.startsWith('{')).map(normal)).toEqual(
    examples[index].match(/\{\w+=[^}]*\}/g).map(normal),
  );
});

test('the commands in the text work', () => {
  const path = page.match(/^-defaultForwardRoutingPath=.*/m)[0];
  const commands = page.match(/^(print AdminTask|AdminConfig\.save).*/gm);
  const script = [...commands, `AdminTask.modifySIBDestination('-bus abus -name myqueue ${path}')`];
  const result = migrate(importerFor, script.join('\n'), live());
  expect(failures(result)).toEqual([]);
  expect(result.printed).toContainEqual(expect.stringMatching(/^modifySIBDestination - /));
  expect(result.definitions.buses.abus.destinations.myqueue.defaultForwardRoutingPath).toHaveLength(
    2,
  );
});
