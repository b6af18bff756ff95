import { parseSelector } from '../../shared/api/selectors/parse.ts';
import { quoted } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import { didYouMean } from '../../shared/validation/nearest.ts';
import { destinationName } from '../common/names.ts';
import type { Outcome, Settings } from '../common/outcomes.ts';
import {
  applyOutcome,
  approximated,
  notApplicable,
  refuse,
  risk,
  table,
  UNLIMITED_DELIVERIES,
  wholeNumber,
} from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import type { Command } from './parse.ts';
import { textOf } from './parse.ts';
import { unusedAttributes } from './unused.ts';

export type Rule = (value: string) => Outcome;
export type Rules = Map<string, Rule>;

function oneOf(rows: Record<string, Outcome>): Rule {
  const outcomes = table(rows);
  return (value) =>
    outcomes.get(value.toUpperCase()) ??
    refuse(`${quoted(value)} is not one of ${[...outcomes.keys()].join(', ')}.`);
}

const as = <Key extends keyof Settings>(key: Key, rows: Record<string, Settings[Key]>) =>
  oneOf(
    Object.fromEntries(Object.entries(rows).map(([word, to]) => [word, { set: { [key]: to } }])),
  );

/** For an attribute that the command itself has dealt with. */
export const noted =
  (note: string): Rule =>
  () => ({ note });

export const NOT_PERSISTENT =
  'As in MQ, a message that does not ask for persistence is lost at a restart. DEFPSIST(YES) keeps it.';

const DESCR: Rule = (value) => ({ set: { description: value || undefined } });
const PUT = as('sendAllowed', { ENABLED: undefined, DISABLED: false });
const GET = as('receiveAllowed', { ENABLED: undefined, DISABLED: false });
const DEFPRTY: Rule = (value) => ({ set: { defaultPriority: wholeNumber(value, 0, 9) } });
const DEFPSIST = oneOf({
  YES: { set: { reliability: 'ASSURED_PERSISTENT' } },
  NO: risk(NOT_PERSISTENT, { reliability: 'RELIABLE_NONPERSISTENT' }),
});
const MAXDEPTH: Rule = (value) =>
  wholeNumber(value, 0, 999_999_999) === 0
    ? approximated('To Busway 0 is no limit, so the queue is closed instead.', {
        sendAllowed: false,
      })
    : { set: { maxMessages: Number(value) } };
const MAXMSGL: Rule = (value) => ({
  verdict: wholeNumber(value) === limits.bodyBytes ? 'kept' : 'approximated',
  note: `Every body may have up to ${limits.bodyBytes} bytes.`,
});
const linkControls = { NONE: 'NONE', ALL: 'ALL', COMPAT: 'MQ_COMPAT' } as const;
/** V6COMPACT is a misprint that is widely copied. */
const PROPCTL = as('propertyControl', {
  ...linkControls,
  FORCE: 'FORCE',
  'V6COMPAT V6COMPACT': 'V6COMPAT',
});
const ofAnyQueue = { DESCR, PUT, DEFPRTY, DEFPSIST };

export const localRules = table<Rule>({
  ...ofAnyQueue,
  GET,
  PROPCTL,
  MAXDEPTH,
  MAXMSGL,
  BOTHRESH: (value) => ({
    set: { maxFailedDeliveries: wholeNumber(value, 0, 999_999_999) || UNLIMITED_DELIVERIES },
  }),
  BOQNAME: (value) => ({
    set: { exceptionDestination: value ? destinationName(value) : undefined },
  }),
  HARDENBO: () => ({ set: { persistRedeliveryCount: true } }),
  NOHARDENBO: () => ({ set: { persistRedeliveryCount: undefined } }),
  SHARE: () => ({ set: { receiveExclusive: undefined } }),
  NOSHARE: () => ({ set: { receiveExclusive: true } }),
  USAGE: oneOf({ NORMAL: { note: 'A queue.' } }),
  MSGDLVSQ: oneOf({
    PRIORITY: {},
    FIFO: approximated(
      'Higher priorities still go first. `maintainStrictMessageOrder` ignores them, but allows only one consumer.',
    ),
  }),
  NPMCLASS: oneOf({
    NORMAL: {},
    HIGH: approximated('Only persistent messages survive a restart. Set DEFPSIST(YES).'),
  }),
  CAPEXPRY: (value) =>
    value === 'NOLIMIT'
      ? { set: { expirationMs: undefined } }
      : approximated('`expirationMs` replaces a shorter time to live too.', {
          expirationMs: wholeNumber(value, 1) * 100,
        }),
});

export const aliasRules = table<Rule>({
  ...ofAnyQueue,
  GET,
  PROPCTL,
  TARGET: (value) => ({ set: { target: value ? destinationName(value) : undefined } }),
  TARGTYPE: oneOf({
    QUEUE: { note: 'An alias of a queue.' },
    TOPIC: approximated('An alias of the whole topic space, so each send must name its topic.'),
  }),
});

export const remoteRules = table<Rule>({
  ...ofAnyQueue,
  RNAME: (value) => ({ set: { target: value ? destinationName(value) : undefined } }),
  'RQMNAME XMITQ': noted('targetBus is the link named after XMITQ, or else after RQMNAME.'),
});

export const transmissionRules = table<Rule>({
  PUT,
  MAXDEPTH,
  MAXMSGL,
  USAGE: oneOf({ XMITQ: { note: 'A link.' } }),
  GET: () => notApplicable('To hold messages back, set `paused` on the link.'),
  'DESCR PROPCTL': () => notApplicable("The link takes the sender channel's."),
});

export const channelRules = table<Rule>({
  MAXMSGL,
  PROPCTL: as('propertyControl', linkControls),
  'CHLTYPE XMITQ': noted('The link named after XMITQ.'),
  CONNAME: () => approximated("A link leads to a bus or a URL, not to MQ's host and port."),
});

const inherited =
  (rule: Rule): Rule =>
  (value) =>
    value === 'ASPARENT' ? { note: "The topic space's." } : rule(value);

const ofAnyTopic = {
  TOPICSTR: noted('Subscriptions and grants that name this object get its topic string.'),
  TYPE: noted('A topic.'),
  'SUB DURSUB': inherited(
    oneOf({
      'ENABLED YES': {},
      'DISABLED NO': approximated('Whoever has the role receiver on the topic may subscribe.'),
    }),
  ),
  'PMSGDLV NPMSGDLV USEDLQ': inherited(() =>
    approximated('A copy that a queue refuses goes to the exception destination.'),
  ),
};

export const baseTopicRules = table<Rule>({
  ...ofAnyTopic,
  DESCR,
  PUB: inherited(PUT),
  DEFPRTY: inherited(DEFPRTY),
  DEFPSIST: inherited(DEFPSIST),
});

export const topicRules = table<Rule>({
  ...ofAnyTopic,
  DESCR: () => notApplicable('A topic has no description.'),
  PUB: inherited(
    oneOf({
      ENABLED: {},
      DISABLED: approximated('Whoever has the role sender on the topic may publish.'),
    }),
  ),
  'DEFPRTY DEFPSIST': inherited(() =>
    approximated("Every topic has the topic space's, which SYSTEM.BASE.TOPIC sets."),
  ),
});

export const subscriptionRules = table<Rule>({
  'TOPICSTR TOPICOBJ WSCHEMA': noted('Part of `topic`.'),
  DEST: (value) => ({ set: { deliverTo: value ? destinationName(value) : undefined } }),
  DESTCLAS: oneOf({
    PROVIDED: { note: 'Copies go to DEST.' },
    MANAGED: { note: 'The subscription holds its own copies.' },
  }),
  DESTQMGR: (value) =>
    value
      ? approximated('DEST is looked for on this bus. For another, make it an alias across a link.')
      : {},
  SELECTOR: (value) => ({ set: { selector: parseSelector(value) && value } }),
  PSPROP: as('publishProperties', {
    NONE: 'NONE',
    MSGPROP: 'MSGPROP',
    RFH2: 'RFH2',
    COMPAT: 'COMPAT',
  }),
  EXPIRY: (value) => (value === 'UNLIMITED' ? {} : approximated('It stays until it is deleted.')),
  'SUBLEVEL SUBUSER SELTYPE': () => notApplicable('Every subscription gets its own copy.'),
});

const ofTheCommand = table<Rule>({
  'REPLACE NOREPLACE': noted('Followed.'),
  LIKE: noted('Its settings are copied.'),
});

const FLAGS = /^(NO)?(REPLACE|SHARE|HARDENBO|PURGE)$/;

function translate(command: Command, keyword: string, rules: Rules): Outcome {
  const value = textOf(command, keyword);
  const rule = rules.get(keyword) ?? ofTheCommand.get(keyword);
  if (rule && FLAGS.test(keyword) !== (value === undefined))
    refuse(value === undefined ? 'Expected a value in parentheses.' : 'It takes no value.');
  if (rule) return rule(value ?? '');
  const reason = unusedAttributes.get(keyword);
  return notApplicable(reason ?? `Busway has no such setting here.${suggestion(keyword, rules)}`);
}

/** A dump repeats the same few keywords for every object. */
const suggestions = new WeakMap<Rules, Map<string, string>>();

function suggestion(keyword: string, rules: Rules): string {
  const known = suggestions.get(rules) ?? new Map<string, string>();
  const text = known.get(keyword) ?? didYouMean(keyword, [...rules.keys()]);
  suggestions.set(rules, known.set(keyword, text));
  return text;
}

export function applyAttributes(
  command: Command,
  report: CommandReport,
  rules: Rules,
  settings: object,
): void {
  for (const keyword of command.parameters.keys())
    applyOutcome(report, keyword, settings, () => translate(command, keyword, rules));
}

/** For a command whose attributes all share its verdict. */
export function reportAll(
  { parameters }: Command,
  report: CommandReport,
  note: string,
  verdict: keyof CommandReport = 'notApplicable',
): void {
  for (const keyword of [undefined, ...parameters.keys()]) report[verdict](keyword, note);
}
