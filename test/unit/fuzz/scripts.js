// Valid input for each importer, which reaches most of its commands.

export const mqsc = `* The shop
ALTER QMGR DEADQ(DEAD) DESCR('The shop''s')
DEFINE QLOCAL(DEAD) DEFPSIST(YES) REPLACE
DEFINE QLOCAL(ORDERS.IN) BOTHRESH(3) BOQNAME(DEAD) MAXDEPTH(10) +
  CAPEXPRY(600) PROPCTL(FORCE) NOSHARE HARDENBO; DEF QL(COPY) LIKE(ORDERS.IN)
DEFINE QALIAS(FRONT) TARGET(ORDERS.IN) DEFPRTY(4) PUT(DISABLED)
DEFINE QLOCAL(DEPOT) USAGE(XMITQ) MAXDEPTH(5)
DEFINE CHANNEL(TO.DEPOT) CHLTYPE(SDR) XMITQ(DEPOT) CONNAME('depot(1414)') DESCR('Out')
DEFINE QREMOTE(STOCK) RNAME(STOCK.IN) RQMNAME(DEPOT) XMITQ(DEPOT)
DEFINE QMODEL(REPLY.MODEL)
DEFINE TOPIC(NEWS) TOPICSTR('news/shop') PUB(ENABLED)
DEFINE SUB(ALL) TOPICOBJ(NEWS) TOPICSTR('#') DEST(COPY) SELECTOR('a > 1') PSPROP(RFH2)
SET AUTHREC PROFILE('ORDERS.**') OBJTYPE(QUEUE) GROUP('shop') AUTHADD(PUT,GET)
SET AUTHREC PROFILE('N*') OBJTYPE(TOPIC) PRINCIPAL('ann') AUTHADD(SUB) AUTHRMV(PUB)
STOP CHANNEL(TO.DEPOT)
DISPLAY QUEUE(*) ALL
DISPLAY SUB(ALL)
CLEAR QLOCAL(COPY)
DELETE SUB(ALL)
DELETE QLOCAL(COPY) PURGE`;

export const ems = {
  'transports.conf': '[RV]\ntype = tibrv\nservice = 7500\n[FTL]\ntype = tibftl',
  'channels.conf': '[wide]\naddress = 234.5.6.7:99\nmaxrate = 10MB\nmaxtime = 30sec',
  'queues.conf': `# The shop
orders.> secure,maxmsgs=10,overflowPolicy=rejectIncoming
orders.in exclusive,expiration=10min,maxRedelivery=3,redeliveryDelay=15sec,import="RV,FTL"
copy flowControl=1MB,trace=body
stock@depot global`,
  'topics.conf': 'news.> secure,maxbytes=1KB,channel=wide\nnews.shop trace,import=RV,expiration=5',
  'durables.conf': `news.> all clientid=till,nolocal\nnews.shop some selector="a LIKE ('x%')"`,
  'bridges.conf': `[topic:news.>]\nqueue=copy selector="a > 1"\n[queue:orders.*]\ntopic=news.orders`,
  'acl.conf': `QUEUE=orders.> GROUP=shop PERM=send,receive
TOPIC=news.* USER=ann PERM=publish,durable
ADMIN USER=root PERM=all`,
  script: `create queue audit secure,maxbytes=2MB
addprop queue orders.> maxRedelivery=5
setprop topic news.shop maxmsgs=3
removeprop queue orders.in exclusive
create user bob "A clerk" password=secret
add member shop bob,eve
grant queue audit user=bob send,browse
revoke queue audit user=bob browse
create durable news.shop late clientid=desk
create bridge source=queue:audit target=topic:news.audit selector="a = 1"
show queues
show topic news.shop
purge durable late clientid=desk
delete bridge source=queue:audit target=topic:news.audit
delete durable late clientid=desk
delete all queues audit
delete user eve
delete group shop`,
};

const commands = [
  'createSIBus -bus B -busSecurity false -highMessageThreshold 10',
  'addSIBusMember -bus B -cluster C',
  'createSIBEngine -bus B -cluster C',
  'createSIBForeignBus -bus B -name F -sendAllowed true',
  'createSIBDestination -bus B -name q -type Queue -cluster C -exceptionDestination dead -defaultForwardRoutingPath [[B x] [F y]]',
  'createSIBDestination -bus B -name a -type Alias -targetName q -queuePoints [[q@C.001-B]]',
  'createSIBDestinations -bus B -nameList [[s] [t]] -type TopicSpace',
  'modifySIBDestination -bus B -name q -reliability RELIABLE_PERSISTENT -replyDestination r',
  'createSIBMediation -bus B -mediationName m -selector "a > 1"',
  'mediateSIBDestination -bus B -destinationName q -mediationName m -node n -server s',
  'addUserToDestinationRole -bus B -destination q -role Sender -user ann',
  'addGroupToTopicRole -bus B -topicSpace s -topic a/b -role Receiver -group shop',
  'setInheritSenderForTopic -bus B -topicSpace s -topic a -inherit false',
  'createSIBJMSTopic -jndiName jms/news -topicSpace s -topicName a/b -priority 3',
  'createSIBJMSActivationSpec -destinationJndiName jms/news -subscriptionDurability Durable -subscriptionName d',
  'showSIBDestination -bus B -name q',
  'deleteSIBDestination -bus B -name t',
].join('\n');

export const jython = [
  `${commands.replace(/^(\w+) (.*)/gm, "AdminTask.$1('[$2]')")}
{identifier=saved, defaultPriority=4, maxFailedDeliveries=2}`,
  `import sys
limits = {'a': 1, "b": 2}
def make(name, tries=3, *more):
  if name.startswith('skip'): return
  elif tries <> 3 and not more: name += '.x'
  AdminTask.createSIBDestination(['-bus', 'B', '-name', name, '-type Queue', '-maxFailedDeliveries %d' % tries])
  return name
for key, tries in sorted(limits.items()):
  print 'made', make(key.upper(), tries=tries * 2)
names = [n.strip().zfill(2) for n in 'p, skip, q'.split(',') if n != 'p']
for i in range(1, 3):
  make("{0}".format(names[i - 1])); limits[i] = names[1:] if i else '-'.join(names)
try:
  AdminConfig.modify(AdminConfig.getid('/SIBus:B/'), [['description', os.linesep]])
except:
  sys.exit(1)`,
];

export const jacl = [
  commands.replace(/^(\w+) (.*)/gm, '$AdminTask $1 {$2}'),
  `set bus B
proc make {name {tries 3} args} {
  global bus
  if {$name == "skip" || [string length $name] > 9} { return } elseif {!($tries < 3)} { append name .x }
  set params [list -bus $bus -name $name]
  lappend params -type Queue -maxFailedDeliveries $tries
  $AdminTask createSIBDestination $params
}
foreach {name tries} [split a,1,skip,2 ,] { puts "made [make [string toupper $name] [expr $tries * 2]]" }
foreach i [lrange {1 2 3} 0 end-1] { incr i; eval make [format "n%02d" $i] [lindex {{4 5}} 0 1] }
if {[catch {$AdminTask deleteSIBDestination "-bus $bus -name none"} why]} { puts [subst $why] }`,
];
