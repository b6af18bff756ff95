import { quoted } from '../../shared/errors.ts';
import { refuse, table } from '../common/outcomes.ts';

interface Parameter {
  keyword: string;
  /** Absent for a flag. */
  values?: string[];
}

export interface Command {
  verb: string;
  type: string;
  name?: string;
  parameters: Map<string, Parameter>;
}

/** Joins continued lines. Comments and blank lines are skipped even within a command. */
export function* logicalLines(text: string): Generator<{ line: number; text: string }> {
  let parts: string[] = [];
  let line = 0;
  let sign: string | undefined;
  for (const [index, whole] of text.split('\n').entries()) {
    const content = whole.trimEnd();
    const isComment = content[0] === '*' || (!sign && /^\s*[*#]/.test(content));
    if (content === '' || isComment) continue;
    if (!sign) line = index + 1;
    const part = sign === '-' ? content : content.trimStart();
    sign = ['+', '-'].find((one) => part.endsWith(one));
    parts.push(sign ? part.slice(0, -1) : part);
    if (sign) continue;
    for (const command of splitAtSemicolons(parts.join(''))) yield { line, text: command };
    parts = [];
  }
  for (const command of splitAtSemicolons(parts.join(''))) yield { line, text: command };
}

function splitAtSemicolons(text: string): string[] {
  const commands: string[] = [];
  let start = 0;
  for (const { 0: found, index } of text.includes(';') ? text.matchAll(/'[^']*'|;/g) : []) {
    if (found !== ';') continue;
    commands.push(text.slice(start, index));
    start = index + 1;
  }
  // A comment may follow the semicolon.
  return [...commands, text.slice(start)].filter((one) => /^\s*[^\s*]/.test(one));
}

const verbs = table({ DEF: 'DEFINE', ALT: 'ALTER', DIS: 'DISPLAY', STA: 'START' });
const types = table({
  QL: 'QLOCAL',
  QA: 'QALIAS',
  QR: 'QREMOTE',
  QM: 'QMODEL',
  Q: 'QUEUE',
  CHL: 'CHANNEL',
  NL: 'NAMELIST',
  PRO: 'PROCESS',
  LSTR: 'LISTENER',
});
/** TOPICIBJ is a misprint that is widely copied. */
const synonyms = table({ TARGQ: 'TARGET', TOPICIBJ: 'TOPICOBJ' });

function parametersIn(text: string): Parameter[] {
  const parameters: Parameter[] = [];
  let values: string[] = [];
  let depth = 0;
  for (const [token] of text.matchAll(/(?:'[^']*')+|[()']|[^\s,()']+/g)) {
    if (token === "'") refuse('A quote is not closed.');
    if (token === ')') {
      if (--depth < 0) refuse('A parenthesis is closed that was not opened.');
    } else if (token === '(') {
      if (depth++ > 0) continue;
      const last = parameters.at(-1);
      if (!last || last.values) refuse('Expected a keyword before the parenthesis.');
      values = [];
      last.values = values;
    } else if (depth === 0) parameters.push({ keyword: token.toUpperCase() });
    else if (token[0] === "'") values.push(token.slice(1, -1).replaceAll("''", "'").trimEnd());
    else values.push(token.toUpperCase());
  }
  if (depth > 0) refuse('A parenthesis is not closed.');
  return parameters;
}

export function parseCommand(text: string): Command {
  const [first, ...rest] = parametersIn(text);
  if (!first || first.values) refuse('Expected a command, such as DEFINE.');
  // On z/OS, REPLACE may come before the object.
  const object = rest.find(({ keyword }) => !/^(NO)?REPLACE$/.test(keyword));
  const parameters = new Map<string, Parameter>();
  for (const parameter of rest) {
    if (parameter === object) continue;
    const keyword = synonyms.get(parameter.keyword) ?? parameter.keyword;
    if (parameters.has(keyword)) refuse(`${quoted(keyword)} is there twice.`);
    parameters.set(keyword, parameter);
  }
  const type = object?.keyword ?? '';
  return {
    verb: verbs.get(first.keyword) ?? first.keyword,
    type: types.get(type) ?? type,
    name: object?.values?.join(','),
    parameters,
  };
}

export const textOf = ({ parameters }: Command, keyword: string) =>
  parameters.get(keyword)?.values?.join(',');

export const titleOf = ({ verb, type, name }: Command) =>
  `${verb} ${type}${name === undefined ? '' : `(${name})`}`.trim();
