const usual =
  `ACCTQ(QMGR) CLCHNAME('_') CLUSNL('_') CLUSTER('_') CLWLPRTY(0) CLWLRANK(0) CLWLUSEQ(QMGR)
  CUSTOM('_') DEFBIND(OPEN) DEFPRTY(0) DEFPRESP(SYNC) DEFREADA(NO) DEFSOPT(SHARED) DISTL(NO) GET(ENABLED)
  HARDENBO IMGRCOVQ(QMGR) INITQ('_') MAXMSGL(4194304) MAXFSIZE(DEFAULT) MONQ(QMGR) MSGDLVSQ(PRIORITY)
  NOTRIGGER NPMCLASS(NORMAL) PROCESS('_') PUT(ENABLED) PROPCTL(COMPAT) QDEPTHHI(80) QDEPTHLO(20)
  QDPHIEV(DISABLED) QDPLOEV(DISABLED) QDPMAXEV(ENABLED) QSVCIEV(NONE) QSVCINT(999999999)
  RETINTVL(999999999) SCOPE(QMGR) SHARE STATQ(QMGR) STREAMQ('_') STRMQOS(BESTEF) TRIGDATA('_') TRIGDPTH(1)
  TRIGMPRI(0) TRIGTYPE(FIRST) USAGE(NORMAL)`
    .split(/\s+/)
    .map((attribute) => attribute.replace('_', ' '));

const block = (head, attributes) =>
  [
    head,
    '*  ALTDATE(2026-03-02)',
    '*  ALTTIME(09.15.00)',
    '*  CRDATE(2019-11-18)',
    '*  CRTIME(16.40.12)',
    '*  CURDEPTH(0)',
    '*  IPPROCS(0)',
    '*  OPPROCS(0)',
    ...attributes.map((attribute) => `   ${attribute}`),
  ].join(' +\n');

const define = (type, name, attributes) =>
  block(`DEFINE ${type}('${name}')`, [...attributes, 'REPLACE']);

const PER_APPLICATION = 20;
const applicationOf = (index) => `APP${Math.floor(index / PER_APPLICATION)}`;

/** Each application has a backout queue, 15 other queues, two aliases, a topic and a subscription. */
function objectAt(index) {
  const [app, place] = [applicationOf(index), index % PER_APPLICATION];
  const queue = (number) => `${app}.${number === 0 ? 'BACKOUT' : `ORDERS.${number}`}`;
  if (place < 16) {
    return define('QLOCAL', queue(place), [
      ...usual,
      `BOQNAME('${place === 0 ? ' ' : queue(0)}')`,
      `BOTHRESH(${place === 0 ? 0 : 3})`,
      `DEFPSIST(${place % 4 === 3 ? 'NO' : 'YES'})`,
      `DESCR('Queue ${place} of the application ${app}')`,
      `MAXDEPTH(${5000 * (place + 1)})`,
    ]);
  }
  if (place < 18)
    return define('QALIAS', `${app}.IN.${place}`, [
      `TARGET('${queue(place - 15)}')`,
      'DEFPSIST(YES)',
    ]);
  if (place === 18) return define('TOPIC', `${app}.EVENTS`, [`TOPICSTR('events/${app}')`]);
  return define('SUB', `${app}.AUDIT`, [
    `TOPICOBJ('${app}.EVENTS')`,
    "TOPICSTR('#')",
    `DEST('${queue(3)}')`,
    'PSPROP(NONE)',
  ]);
}

function recordAt(index, objects) {
  const [object, round] = [index % objects, Math.floor(index / objects)];
  const [app, place] = [applicationOf(object), object % PER_APPLICATION];
  const queue = [`${app}.ORDERS.${place}`, 'QUEUE', round % 2 ? 'BROWSE,GET,INQ' : 'DSP,INQ,PUT'];
  const [profile, type, authorities] =
    {
      0: ['self', 'QMGR', 'CONNECT,INQ'],
      16: [`${app}.IN.*`, 'QUEUE', 'PUT'],
      17: [`${app}.**`, 'QUEUE', 'BROWSE,DSP'],
      18: [`${app}.EVENTS`, 'TOPIC', 'PUB,SUB'],
      19: [`${app}.BACK*`, 'QUEUE', 'PUT,PASSALL'],
    }[place] ?? queue;
  return [
    'SET AUTHREC',
    `PROFILE('${profile}')`,
    `GROUP('${app.toLowerCase()}-team${round}')`,
    `OBJTYPE(${type})`,
    `AUTHADD(${authorities})`,
  ].join(' +\n   ');
}

/** A made-up queue manager, as `dmpmqcfg -a` writes one. */
export function mqDump({ objects, authorityRecords }) {
  return `${[
    `${'*'.repeat(79)}\n* Queue manager name: QM1\n${'*'.repeat(79)}`,
    block('ALTER QMGR', ["DEADQ('APP0.BACKOUT')", 'CHLAUTH(ENABLED)', 'MAXHANDS(256)', 'FORCE']),
    ...Array.from({ length: objects }, (_, index) => objectAt(index)),
    ...Array.from({ length: authorityRecords }, (_, index) => recordAt(index, objects)),
  ].join('\n')}\n`;
}
