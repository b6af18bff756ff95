import { table } from '../common/outcomes.ts';

const CLIENTS = 'Clients connect over HTTPS, with a key, IAM or a token.';
const TRIGGERING = 'Busway starts no programs. To call one, give the queue `push`.';
const CLUSTERS = 'Busway has no clusters. One bus serves every client.';
const SERVERS = 'There is no server to run or tune.';

/** Why an attribute has no counterpart. */
export const unusedAttributes = table({
  'TRIGGER NOTRIGGER TRIGTYPE TRIGDPTH TRIGMPRI TRIGDATA TRIGINT INITQ PROCESS': TRIGGERING,
  'CLUSTER CLUSNL CLCHNAME CLWLPRTY CLWLRANK CLWLUSEQ CLWLWGHT CLROUTE DEFBIND PUBSCOPE SUBSCOPE PROXYSUB SCOPE':
    CLUSTERS,
  'QDEPTHHI QDEPTHLO QDPHIEV QDPLOEV QDPMAXEV QSVCIEV QSVCINT MONQ STATQ ACCTQ MONCHL STATCHL':
    'Busway keeps its own statistics, and sends no event messages.',
  'ALTDATE ALTTIME CRDATE CRTIME CURDEPTH IPPROCS OPPROCS SUBID': 'It is read-only.',
  'STGCLASS CFSTRUCT QSGDISP CMDSCOPE INDXTYPE MAXFSIZE IMGRCOVQ RETINTVL':
    'Busway manages its own storage.',
  'DEFPRESP DEFREADA DEFSOPT DISTL': 'Each request to Busway says this for itself.',
  'CONNAUTH CHLAUTH MCAUSER SSLCIPH SSLPEER SSLCAUTH CERTLABL TRPTYPE LOCLADDR': CLIENTS,
  'BATCHSZ BATCHINT BATCHLIM BATCHHB DISCINT HBINT KAINT SHORTRTY SHORTTMR LONGRTY LONGTMR SEQWRAP NPMSPEED':
    'A link batches and retries by itself.',
  'STREAMQ STRMQOS': 'To copy each message to another queue, add a bridge.',
  'FORCE IGNSTATE': 'A change needs no forcing.',
  'USERDATA DESTCORL PUBPRTY PUBACCT PUBAPPID':
    "Each copy keeps the publisher's fields, and gains only its topic.",
});

/** Why a type of object has none. */
export const unusedTypes = table({
  'LISTENER AUTHINFO CHLAUTH SECURITY CONN': CLIENTS,
  'PROCESS SERVICE': TRIGGERING,
  'CLUSTER CLUSQMGR NAMELIST': CLUSTERS,
  COMMINFO: 'To broadcast, give the topic space a channel.',
  POLICY: 'Busway does not sign or encrypt single messages.',
  'STGCLASS CFSTRUCT BUFFPOOL PSID LOG TRACE MAXSMSGS CHINIT CMDSERV SYSTEM ARCHIVE': SERVERS,
});

export const unusedVerbs = table({
  'START STOP REFRESH RESET RESOLVE PING SUSPEND RESUME PURGE ARCHIVE BACKUP RECOVER': SERVERS,
  'END EXIT QUIT': 'It only ends the input.',
});
