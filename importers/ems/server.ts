import type { DestinationDefinition } from '../../shared/api/schemas/definitions.ts';
import { DEFAULT_ENGINE, systemQueueName } from '../../shared/api/values/names.ts';
import { parseTopicPattern } from '../../shared/api/values/topic-syntax.ts';
import { Draft } from '../common/draft.ts';
import { refuse, validName } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import type { Word } from './words.ts';

export type Kind = 'queue' | 'topic';

/** Takes the words that follow the command's own. */
export type Handler = (server: Server, words: Word[], report: CommandReport) => void;

export const TOPIC_SPACE = 'EMS.Topic.Space';

/** EMS's own destinations, of which only the undelivered queue has a counterpart. */
export const isServersOwn = (name: string) => /^\$(sys|TMP\$)\./.test(name);

export const queueNamed = (name: string) =>
  name === '$sys.undelivered' ? systemQueueName({ name: DEFAULT_ENGINE }) : name;

/** A queue's or topic's name, which may have wildcards. */
export function nameIn(text: string | undefined): string {
  const name = validName(text);
  parseTopicPattern('ems', name);
  return name;
}

export function nameFrom([first]: Word[]): string {
  if (first?.value !== undefined) refuse('Expected a name before the properties.');
  return nameIn(first?.text);
}

/** Without a name, a command is about everything. */
export const patternIn = (words: Word[]) => (words[0] ? nameFrom(words) : '>');

export function reportWords(report: CommandReport, words: Word[], note: string): void {
  report.notApplicable(undefined, note);
  for (const { text, value } of words) if (value !== undefined) report.notApplicable(text, note);
}

/** Reports the words that a command has no use for. */
export function reportRest(report: CommandReport, words: Word[], used: string[] = []): void {
  for (const { key, text } of words) {
    if (used.includes(key)) report.kept(text, 'Followed.');
    else report.notApplicable(text, 'Busway has no such setting here.');
  }
}

/** The bus, with what an EMS server knows and Busway does not store. */
export class Server extends Draft {
  /** Added because something named them, so they can still be created. */
  readonly implied = new Set<string>();
  readonly globalQueues = new Set<string>();

  /** A topic needs no creating, so all of them are in one topic space. */
  topicSpace(): DestinationDefinition {
    return this.space(TOPIC_SPACE, {
      topicSyntax: 'ems',
      // Policies stand for wildcard queues, but match this name too.
      maxMessages: 0,
      maxBytes: 0,
      flowControlBytes: 0,
      expirationMs: 0,
      redeliveryDelayMs: 0,
      trace: 'off',
    });
  }
}
