import { linesIn, matchAt, outputAt, promptAt } from '../script/execution.ts';

// Statements are found here, and only their expressions by the grammar. That is Python 3's, which has no
// `print a, b`, and which lets one open bracket take in the rest of the file.

export interface Statement {
  line: number;
  /** Without comments. Of a block, only its heading. */
  text: string;
  isOutput?: boolean;
  body?: Statement[];
  /** The `elif`, `else`, `except` and `finally` that follow. */
  clauses: Statement[];
}

type Indented = Statement & { indent: number };

const TOKEN =
  /#[^\n]*|\\[ \t]*\n|""".*?(?:"""|$)|'''.*?(?:'''|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[^#\\"'()[\]{}:;\n]+|./sy;
const HEADING = /^(if|elif|else|for|while|def|class|try|except|finally|with)\b/;
const CLAUSE = /^(elif|else|except|finally)\b/;
const NEW_STATEMENT = /[ \t]*(?!(?:for|if|else|and|or|in|not)\b)[a-z_]/iy;
const NEW_COMMAND = /wsadmin>|AdminTask\./y;

const widthOf = (blanks: string) =>
  [...blanks].reduce((width, blank) => (blank === '\t' ? width - (width % 8) + 8 : width + 1), 0);

function* logicalLines(source: string): Generator<Indented> {
  let at = 0;
  let line = 1;
  const take = (text: string) => {
    at += text.length;
    if (text.includes('\n')) line += linesIn(text);
    return text;
  };
  while (at < source.length) {
    let indent = widthOf(take(matchAt(/[ \t]*/y, source, at)));
    if (take(promptAt(source, at))) indent = 0;
    let start = line;
    const output = take(outputAt(source, at));
    if (output) yield { line: start, text: output, isOutput: true, indent: 0, clauses: [] };
    let text = '';
    let last = '';
    let depth = 0;
    for (let isOver = false; !isOver; ) {
      const token = take(matchAt(TOKEN, source, at));
      // A bracket that was left open ends where the next statement plainly starts.
      const endsHere = () =>
        depth <= 0 ||
        matchAt(NEW_COMMAND, source, at) ||
        (!/[,([{+%:=]/.test(last) && matchAt(NEW_STATEMENT, source, at));
      isOver = token === '' || (token === '\n' && Boolean(endsHere()));
      const opensBlock = token === ':' && depth === 0 && HEADING.test(text.trimStart());
      if (isOver || opensBlock || (token === ';' && depth === 0)) {
        const body = opensBlock ? [] : undefined;
        if (text.trim()) yield { line: start, text: text.trim(), indent, body, clauses: [] };
        if (opensBlock) indent += 0.01;
        [text, start] = ['', line];
      } else if (!token.startsWith('#')) {
        if ('([{'.includes(token)) depth++;
        if (')]}'.includes(token)) depth--;
        const kept = /^\\?[ \t]*\n$/.test(token) ? ' ' : token;
        text += kept;
        last = kept.trimEnd().at(-1) ?? last;
      }
    }
  }
}

export function statementsOf(source: string): Statement[] {
  const top: Statement[] = [];
  const open: Indented[] = [];
  for (const statement of logicalLines(source)) {
    while ((open.at(-1)?.indent ?? -1) >= statement.indent) open.pop();
    const siblings = open.at(-1)?.body ?? top;
    const before = siblings.at(-1);
    if (before?.body && CLAUSE.test(statement.text)) before.clauses.push(statement);
    else siblings.push(statement);
    if (statement.body) open.push(statement);
  }
  return top;
}
