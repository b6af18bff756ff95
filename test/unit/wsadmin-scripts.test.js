import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { importerFor } from '../../importers/wsadmin/importer.ts';
import { migrate } from '../support/migration.js';

const read = (files, options) => migrate(importerFor, files, options);
const failures = ({ findings }) => findings.filter(({ verdict }) => verdict === 'failed');
const destinations = ({ definitions }, bus = 'B') => definitions.buses?.[bus]?.destinations ?? {};
const create = (name) => `AdminTask.createSIBDestination('[-bus B -name ${name} -type Queue]')`;

test.for([
  `AdminTask.createSIBDestination('[-bus B -name "my q" -type Queue -sendAllowed false]')`,
  `AdminTask.createSIBDestination('-bus B -name [my q] -type QUEUE -sendAllowed FALSE')`,
  `AdminTask.createSIBDestination(["-bus", "B", "-name", "my q", "-type", "Queue", "-sendAllowed", "false"])`,
  `AdminTask.createSIBDestination(["-bus B", "-name my q", "-type Queue", "-sendAllowed false"])`,
  `wsadmin>AdminTask.createSIBDestination([-bus, B, -name, "my q",\n -type, Queue, -sendAllowed, FALSE])`,
  `AdminTask.createSIBDestination('[-bus, B, -name, "my q", -type, Queue, -sendAllowed, FALSE]')`,
  `$AdminTask createSIBDestination {-bus B\t-name "my q"\n-type=Queue -sendAllowed=false}  `,
  `set b B; $AdminTask createSIBDestination [list -bus $b -name "my q" \\\n -type Queue -sendAllowed false]`,
  `set b B\n\n$AdminTask createSIBDestination "-bus $b -name {my q} -type queue -sendAllowed False"`,
])('reads the argument form %s', (script) => {
  const result = read(script);
  expect(failures(result)).toEqual([]);
  expect(destinations(result)).toEqual({ 'my q': { sendAllowed: false } });
});

test('a flag may have no value', () => {
  const result = read(
    `AdminTask.createSIBDestination('[-bus B -description -name T -type TopicSpace -topicAccessCheckRequired]')`,
  );
  expect(destinations(result).T).toEqual({
    type: 'topicSpace',
    description: '',
    topicAccessCheckRequired: true,
  });
});

describe('Jython', () => {
  test('follows variables, formats, lists, loops and functions', () => {
    const result = read({
      'a.py': `
import sys
bus = 'B'  # a comment with ' and (
limits = {'a': 1, "b": 2}
def make(name, tries=3, *more):
\t"""Makes one."""
\tif name.startswith('skip'): return
\telif tries <> 3 and not more:
\t\tname += '.x'
\tAdminTask.createSIBDestination('[-bus %s -name %s -type Queue -maxFailedDeliveries %d]' % (bus, name, tries))
\treturn name

for key, tries in limits.items():
    print 'made', make(key.upper(), tries=tries)
for i in range(1, 9):
    if i == 2: continue
    if i > 3: break
    make('n' + str(i).zfill(2))
names = [n.strip() for n in 'p, skip, q'.split(',') if n != 'p']
while len(names) > 0:
    make("{0}".format(names[0])); names = names[1:]
print
print("done %(a)s" % limits)
`,
    });
    expect(failures(result)).toEqual([]);
    expect(
      Object.entries(destinations(result)).map(([name, q]) => `${name} ${q.maxFailedDeliveries}`),
    ).toEqual(['A.x 1', 'B.x 2', 'n01 3', 'n03 3', 'q 3']);
    expect(result.printed).toEqual(['made A.x', 'made B.x', '', 'done 1']);
  });

  test('a function of an earlier file is followed, and reported where it is written', () => {
    const result = read({
      'lib.py': `def make(name):\n  AdminTask.createSIBDestination(['-bus', 'B', '-name', name, '-type', 'Queue'])`,
      'main.py': `execfile('/opt/lib.py')\nlib.make('q')`,
    });
    expect(result.findings[0]).toMatchObject({
      file: 'lib.py',
      line: 2,
      command: 'createSIBDestination q',
    });
  });

  test('a script may ask whether something exists', () => {
    const result = read(`
if AdminConfig.getid('/SIBus:B/') == '':
  AdminTask.createSIBus('[-bus B]')
try:
  AdminTask.showSIBDestination('[-bus B -name q]')
except:
  ${create('q')}
for id in AdminTask.listSIBDestinations('[-bus B]').splitlines():
  print AdminConfig.showAttribute(id, 'identifier')
  AdminConfig.modify(id, [['defaultPriority', 4]])`);
    expect(failures(result)).toEqual([]);
    expect(destinations(result)).toEqual({ q: { defaultPriority: 4 } });
    expect(result.printed).toEqual(['q']);
  });
});

test('Jacl follows variables, lists, loops and procedures', () => {
  const result = read({
    'a.jacl': `
# a comment
set bus B
proc make {name {tries 3}} {
  global AdminTask bus
  if {$name == "skip" || [string length $name] > 9} { return } elseif {$tries != 3} {
    append name .x
  }
  set params [list -bus $bus -name $name]
  lappend params -type Queue -maxFailedDeliveries $tries
  $AdminTask createSIBDestination $params
  return $name
}
foreach {name tries} {a 1 skip 2} { puts "made [make [string toupper $name] [expr $tries * 2]]" }
for {set i 1} {$i <= 2} {incr i} { make [format "n%02d" $i] }
make skip
if {[catch {$AdminTask deleteSIBDestination "-bus \${bus} -name none"} why]} { puts $why }
`,
  });
  expect(failures(result)).toEqual([]);
  expect(Object.keys(destinations(result))).toEqual(['A.x', 'SKIP.x', 'n01', 'n02']);
  expect(result.printed).toEqual(['made A.x', 'made SKIP.x', 'There is no destination "none".']);
});

describe('what only WebSphere knows', () => {
  test.for([
    `q = sys.argv[0]\nAdminTask.createSIBDestination('[-bus B -type Queue -name ' + q + ']')`,
    `all = AdminConfig.list('X').splitlines()\nq = all[0]\nAdminTask.createSIBDestination('[-bus B -type Queue -name %s]' % q)`,
    `set q [lindex $argv 0]\n$AdminTask createSIBDestination "-bus B -type Queue -name $q"`,
  ])('is asked for by its variable: %s', (script) => {
    expect(failures(read(script))).toMatchObject([
      { note: expect.stringContaining('--var q=VALUE') },
    ]);
    expect(destinations(read(script, { variables: { q: 'given' } }))).toEqual({ given: {} });
  });

  test('a block that depends on it is left out, and says so', () => {
    const script = `names = AdminConfig.list('X').splitlines()\nfor n in names:\n  AdminTask.createSIBDestination(['-bus B -type Queue -name', n])`;
    expect(failures(read(script))).toMatchObject([
      { line: 2, note: expect.stringContaining('--var names=') },
    ]);
    expect(destinations(read(script, { variables: { names: '["a","b"]' } }))).toEqual({
      a: {},
      b: {},
    });
  });

  test('an unknown node does not cost the queue', () => {
    const result = read(
      `node = AdminControl.getNode()\nAdminTask.createSIBDestination('[-bus B -name q -type Queue -node '+node+' -server s]')`,
    );
    expect(destinations(result)).toEqual({ q: {} });
    expect(result.findings).toContainEqual(
      expect.objectContaining({ attribute: 'node', verdict: 'approximated' }),
    );
  });
});

test.for([
  'x = (1',
  'x = "open',
  'AdminTask.createSIBus(["-bus",',
  'class A:\n  pass',
  'what is this',
  'os.system("ls")',
  'AdminTask.createSIBDestinaton("-bus B")',
])('a statement that cannot be read does not stop the rest: %s', (bad) => {
  const result = read({ 'a.py': `${create('a')}\n${bad}\n${create('b')}` });
  expect(failures(result)).toMatchObject([{ file: 'a.py', line: 2 }]);
  expect(Object.keys(destinations(result))).toEqual(['a', 'b']);
});

test.for([
  'def unused():\n  AdminTask.createSIBus("-bus B")',
  'proc unused {} { $AdminTask createSIBus {-bus B} }',
])('what is never called is reported: %s', (script) => {
  expect(read(script).findings).toMatchObject([{ line: 1, verdict: 'notApplicable' }]);
});

test('an open brace in Jacl does not stop the rest', () => {
  const result = read('$AdminTask createSIBus {-bus A\n$AdminTask createSIBus {-bus B}');
  expect(failures(result)).toMatchObject([{ line: 1 }]);
  expect(Object.keys(result.definitions.buses)).toEqual(['B']);
});

test.for([
  ['a.py', 'while 1: pass'],
  ['a.py', 'def f():\n  f(); f()\nf()'],
  ['a.py', 's = "x"\nfor i in range(99): s = s + s'],
  ['a.py', 'for i in range(9999):\n  for j in range(9999): pass'],
  ['a.py', 'a = []\na.append(a)\nprint a'],
  ['a.py', 'a = ["x" * 999]\nfor i in range(60): a = [a, a]\nprint a'],
  ['a.py', 'def f():\n  try: f()\n  finally: f()\nf()'],
  ['a.jacl', 'while {1} {}'],
  ['a.jacl', 'proc f {} {f}\nf'],
  ['a.jacl', 'set s x\nfor {set i 0} {$i < 99} {incr i} {append s $s}'],
])('a runaway script meets a limit: %s %s', ([file, script]) => {
  const last =
    file === 'a.py' ? `AdminTask.createSIBus('-bus B')` : '$AdminTask createSIBus {-bus B}';
  const result = read({ [file]: `${script}\n${last}` });
  expect(failures(result)[0].note).toContain('limit');
  expect(result.definitions.buses).toEqual({ B: {} });
});

test('a statement whose steps are slow meets a limit of time', () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => {
    now += 1000;
    return now;
  });
  onTestFinished(() => clock.mockRestore());
  const result = read({ 'a.py': `while 1: pass\nAdminTask.createSIBus('-bus B')` });
  expect(failures(result)).toMatchObject([
    { line: 1, note: expect.stringContaining('30 seconds') },
  ]);
  expect(result.definitions.buses).toEqual({ B: {} });
});

test.for([
  ['a.py', 'print -1 % 3, 7 % -3, 6 % 3', '2 -2 0'],
  ['a.jacl', 'puts [expr -1 % 3]', '2'],
  ['a.py', "print 'ab'.startswith(('x', 'a')), 'ab'.endswith(('b',)), 'ab'.endswith('a')", '1 1 0'],
])('%s: %s', ([file, script, printed]) => {
  expect(read({ [file]: script }).printed).toEqual([printed]);
});

test.for(["replace('.', '_', 1)", "find('.', 2)"])(
  'an argument is never passed over: %s',
  (call) => {
    expect(failures(read({ 'a.py': `print 'a.b.c'.${call}` }))).toMatchObject([
      { note: expect.stringContaining('this form of') },
    ]);
  },
);

test('finally runs after an end, a return and an error', () => {
  const script = `def f(n):
  try:
    if n == 1: return
    if n == 2: raise 'x'
  finally: print n
try:
  for n in range(3): f(n)
except: print 'caught'`;
  expect(read({ 'a.py': script }).printed).toEqual(['0', '1', '2', 'caught']);
});

test('a script may search the list before each of hundreds of queues', () => {
  const result = read(`def exists(name):
  for id in AdminTask.listSIBDestinations('-bus B').splitlines():
    if AdminConfig.showAttribute(id, 'identifier') == name: return 1
for i in range(400):
  if not exists('q%d' % i): AdminTask.createSIBDestination('-bus B -type Queue -name q%d' % i)`);
  expect(Object.keys(destinations(result))).toHaveLength(400);
  expect(result.findings.filter(({ line }) => line === 3)).toHaveLength(1);
});

test('reads thousands of commands', () => {
  const script = Array.from({ length: 5000 }, (_, index) => create(`q${index}`)).join('\n');
  expect(Object.keys(destinations(read(script)))).toHaveLength(5000);
});

test('any text gives findings with a place, and valid definitions', () => {
  const pieces =
    `AdminTask.createSIBDestination( AdminTask.modifySIBDestination( $AdminTask createSIBDestination
    -bus -name -type Queue Alias -targetName -queuePoints -exceptionDestination __proto__ x q@e ( ) [ ] { } " ' \\ : , ; = % + . $x
    for in if else while def try except print set proc foreach expr catch 1 {identifier= wsadmin>`.split(
      /\s+/,
    );
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...pieces, ' ', ' ', '\n', '\n  '), weight: 9 },
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 30, size: 'max' }),
      fc.constantFrom('', ' '),
      (parts, gap) => {
        const text = parts.join(gap);
        for (const { line } of read({ 'a.py': text, 'a.jacl': text, typed: text }).findings)
          expect(line).toBeGreaterThan(0);
      },
    ),
    { seed: 7, numRuns: 300 },
  );
});
