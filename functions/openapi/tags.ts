/** A generator makes a class of each. A route has the first whose pattern its path matches. */
const SUBJECTS: [name: string, paths: RegExp, description: string][] = [
  ['MQ', /^\/ibmmq\//, "IBM MQ's messaging REST API, for programs that were written to it."],
  [
    'Messages',
    /\/(messages|transactions|receive|request|ack|nack|release|extend|consumers|events)\b/,
    'Send, browse, receive and settle messages.',
  ],
  [
    'Maintenance',
    /\}\/(stats|diagnosis|trace|exceptions|purge|redrive|dump|load|retained)\b/,
    'Count, diagnose and trace messages, and purge, redrive, dump or load them.',
  ],
  [
    'Destinations',
    /\/(destinations|policies)\b/,
    'Queues, topic spaces and aliases, with their subscriptions, points and policies.',
  ],
  [
    'Access',
    /\/(caller|users|grants|audit)\b/,
    'Users, their keys and roles, and the audit trail.',
  ],
  [
    'Buses',
    /\/buses\b/,
    'Buses, with their engines, links, bridges, channels, mediations and transports.',
  ],
  ['Deployment', /^/, 'The broker as a whole: its settings, its health and this document.'],
];

export const tags = SUBJECTS.map(([name, , description]) => ({ name, description }));

export const tagOf = (path: string) => SUBJECTS.find(([, paths]) => paths.test(path))?.[0];
