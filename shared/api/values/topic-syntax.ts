import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';

export const topicSyntaxes = ['sib', 'ems', 'mq'] as const;

export type TopicSyntax = (typeof topicSyntaxes)[number];

export const ONE_LEVEL = 1;
/** Zero or more. */
export const ANY_LEVELS = 2;

/** What all three syntaxes come down to. */
export type TopicPattern = (string | typeof ONE_LEVEL | typeof ANY_LEVELS)[];

interface Syntax {
  /** Each returns undefined for text that breaks the rule. */
  topic(text: string): string[] | undefined;
  pattern(text: string): TopicPattern | undefined;
  topicRule: string;
  patternRule: string;
}

const isSibLevel = (level: string) => level !== '' && !/[*:]|\.\.|^\./.test(level);

const sib: Syntax = {
  topicRule: 'Levels are joined by "/". None is empty, starts with ".", or holds "*", ":" or "..".',
  patternRule: '"*" is one whole level, "//" is any number, and "//." is its form at the end.',
  topic: (text) =>
    text === '' ? [] : text.split('/').every(isSibLevel) ? text.split('/') : undefined,
  pattern(text) {
    const pattern: TopicPattern = [];
    for (const [index, part] of text.split('//').entries()) {
      if (index > 0) pattern.push(ANY_LEVELS);
      for (const level of part === '' && index === 0 ? [] : part.split('/')) {
        if (level === '*') pattern.push(ONE_LEVEL);
        else if (isSibLevel(level)) pattern.push(level);
        else if (level !== '.') return undefined;
      }
    }
    return pattern;
  },
};

const ems: Syntax = {
  topicRule: 'Elements are joined by ".". None is empty, "*" or ">".',
  patternRule: 'No element is empty. "*" is one element, and a final ">" is one or more.',
  topic(text) {
    const levels = text.split('.');
    return levels.some((level) => ['', '*', '>'].includes(level)) ? undefined : levels;
  },
  pattern(text) {
    const levels = text.split('.');
    if (levels.includes('') || levels.slice(0, -1).includes('>')) return undefined;
    return levels.flatMap(
      (level): TopicPattern =>
        level === '>' ? [ONE_LEVEL, ANY_LEVELS] : [level === '*' ? ONE_LEVEL : level],
    );
  },
};

const mq: Syntax = {
  topicRule: 'A topic is not empty.',
  patternRule: 'A pattern is not empty. "+" is one level, and "#" is any number.',
  topic: (text) => (text === '' ? undefined : text.split('/')),
  pattern: (text) =>
    mq
      .topic(text)
      ?.map((level) => (level === '+' ? ONE_LEVEL : level === '#' ? ANY_LEVELS : level)),
};

const syntaxes = { sib, ems, mq };

function checked<T extends unknown[]>(
  parsed: T | undefined,
  text: string,
  what: string,
  rule: string,
): T {
  if (!parsed)
    throw new BrokerError('InvalidRequest', `topic: ${quoted(text)} is not ${what}. ${rule}`);
  if (parsed.length <= limits.topicLevels) return parsed;
  throw new BrokerError('InvalidRequest', `topic: The limit is ${limits.topicLevels} levels.`);
}

/** A publication without a topic goes to the root, in a syntax that has one. */
export function topicLevels(name: TopicSyntax, text = ''): string[] {
  return checked(
    syntaxes[name].topic(text),
    text,
    `a topic in the ${name} syntax`,
    syntaxes[name].topicRule,
  );
}

/** No pattern at all matches every topic. */
export function parseTopicPattern(name: TopicSyntax, text: string | undefined): TopicPattern {
  if (text === undefined) return [ANY_LEVELS];
  return checked(
    syntaxes[name].pattern(text),
    text,
    `a pattern in the ${name} syntax`,
    syntaxes[name].patternRule,
  );
}

export const isTopic = (name: TopicSyntax, text: string) =>
  (syntaxes[name].topic(text)?.length ?? Number.POSITIVE_INFINITY) <= limits.topicLevels;

export const isPattern = (name: TopicSyntax, text: string | undefined) =>
  text === undefined ||
  (syntaxes[name].pattern(text)?.length ?? Number.POSITIVE_INFINITY) <= limits.topicLevels;

export const separatorOf = (name: TopicSyntax) => (name === 'ems' ? '.' : '/');

/** The one topic that a pattern without wildcards matches. */
export function soleTopicOf(syntax: TopicSyntax, pattern: string | undefined): string | undefined {
  const levels = parseTopicPattern(syntax, pattern);
  return levels.every((level) => typeof level === 'string')
    ? levels.join(separatorOf(syntax))
    : undefined;
}
