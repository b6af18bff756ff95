import { quoted } from '../../shared/errors.ts';
import { didYouMean } from '../../shared/validation/nearest.ts';
import type { Outcome, Settings } from '../common/outcomes.ts';
import {
  approximated,
  notApplicable,
  refuse,
  table,
  UNLIMITED_DELIVERIES,
  validName,
  wholeNumber,
} from '../common/outcomes.ts';
import type { Kind } from './server.ts';
import type { Word } from './words.ts';
import { bytesIn, millisecondsIn } from './words.ts';

export interface Property {
  name: string;
  only?: Kind;
  /** The settings that it makes. `show` prints the first. */
  owns: (keyof Settings)[];
  isFlag?: boolean;
  translate(value: string | undefined): Outcome;
}

const PRESERVED =
  'As in EMS, the message is then deleted, unless it has JMS_TIBCO_PRESERVE_UNDELIVERED.';

const overflowPolicies = table({
  default: 'default',
  discardold: 'discardOld',
  rejectincoming: 'rejectIncoming',
} as const);

const names = (value = '') => value.split(',').map((name) => validName(name.trim()));

/** To EMS, 0 means that a value is not set. */
function amount(name: string, key: keyof Settings, read: (value?: string) => number): Property {
  return {
    name,
    owns: [key],
    translate: (value) => ({ set: { [key]: read(value) || undefined } }),
  };
}

const without = (name: string, outcome: Outcome): Property => ({
  name,
  owns: [],
  translate: () => outcome,
});

const STORED = approximated(
  'There is one store. A persistent message is written before its send answers.',
);
const NO_SENDER = notApplicable(
  'Busway adds no JMS_TIBCO_SENDER. Selectors see the sender as JMSXUserID.',
);

export const properties: Property[] = [
  { name: 'secure', owns: ['secure'], isFlag: true, translate: () => ({ set: { secure: true } }) },
  {
    name: 'exclusive',
    only: 'queue',
    owns: ['receiveExclusive', 'exclusivePolicy'],
    isFlag: true,
    translate: () => ({ set: { receiveExclusive: true, exclusivePolicy: 'standby' } }),
  },
  {
    name: 'expiration',
    owns: ['expirationMs'],
    translate(value) {
      const expirationMs = millisecondsIn(value) || undefined;
      const note = `expirationMs: ${expirationMs}. ${PRESERVED}`;
      return { set: { expirationMs }, ...(expirationMs && { verdict: 'risk', note }) };
    },
  },
  amount('maxbytes', 'maxBytes', bytesIn),
  amount('maxmsgs', 'maxMessages', (value = '') => wholeNumber(value)),
  amount('flowControl', 'flowControlBytes', (value = '256KB') => bytesIn(value)),
  { ...amount('redeliveryDelay', 'redeliveryDelayMs', millisecondsIn), only: 'queue' },
  {
    name: 'overflowPolicy',
    owns: ['overflowPolicy'],
    translate: (value = '') => ({
      set: {
        overflowPolicy:
          overflowPolicies.get(value.toLowerCase().replace(' ', '')) ??
          refuse('Expected default, discardOld or rejectIncoming.'),
      },
    }),
  },
  {
    name: 'maxRedelivery',
    only: 'queue',
    owns: ['maxFailedDeliveries'],
    translate: (value = '') =>
      wholeNumber(value, 0, 255) === 0
        ? { set: { maxFailedDeliveries: UNLIMITED_DELIVERIES } }
        : approximated(
            'maxFailedDeliveries. The message then moves to the exception destination, where EMS would delete it.',
            { maxFailedDeliveries: Number(value) },
          ),
  },
  {
    name: 'trace',
    owns: ['trace'],
    translate(value) {
      if (value !== undefined && value.toLowerCase() !== 'body')
        refuse('Expected trace or trace=body.');
      return { set: { trace: value ? 'body' : 'on' } };
    },
  },
  { name: 'import', owns: ['import'], translate: (value) => ({ set: { import: names(value) } }) },
  {
    name: 'export',
    only: 'topic',
    owns: ['export'],
    translate: (value) => ({ set: { export: names(value) } }),
  },
  {
    name: 'channel',
    only: 'topic',
    owns: ['channel'],
    translate: (value) => ({ set: { channel: validName(value) } }),
  },
  without(
    'global',
    approximated(
      'Another bus reaches it through a link, with an alias or a bridge. Its consumers connect here.',
    ),
  ),
  without('prefetch', notApplicable('Each consumer says how many messages it takes at once.')),
  without('store', STORED),
  without('failsafe', STORED),
  without('sender_name', NO_SENDER),
  without('sender_name_enforced', NO_SENDER),
];

const byKey = new Map(properties.map((property) => [property.name.toLowerCase(), property]));

/** Tutorials often leave off the last letter of these. */
const misspelt = table({ maxbyte: 'maxbytes', maxmsg: 'maxmsgs' });

const findProperty = ({ key }: Word) => byKey.get(misspelt.get(key) ?? key);

export function propertyOf(word: Word, kind: Kind): Property {
  const known = properties.map(({ name }) => name);
  const property =
    findProperty(word) ??
    refuse(`EMS has no property ${quoted(word.text)}.${didYouMean(word.text, known)}`);
  if ((property.only ?? kind) !== kind) refuse(`Only a ${property.only} can have this property.`);
  if (property.isFlag && word.value !== undefined) refuse('It takes no value.');
  return property;
}

export type Change = 'create' | 'addprop' | 'setprop' | 'removeprop';

export const cleared = ({ owns }: Property): Settings =>
  Object.fromEntries(owns.map((key) => [key, undefined]));

/** The properties that `setprop` takes away: those that are set, and that it does not list. */
export function unlisted(settings: Settings, words: Word[]): Property[] {
  const listed = new Set(words.map(findProperty));
  return properties.filter((property) => !listed.has(property) && isSet(settings, property));
}

export function isSet(settings: Settings, { owns: [key] }: Property): boolean {
  const value = key && settings[key];
  const isOff = ['off', 'default', UNLIMITED_DELIVERIES].includes(value as string);
  return Boolean(value) && !isOff;
}

export const SETPROP_CLEARS = 'Cleared, as in EMS, since setprop does not list it.';
