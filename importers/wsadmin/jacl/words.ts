import { closerOf, itemsOf, requireCloser } from '../script/arguments.ts';
import { linesIn, matchAt, outputAt, promptAt } from '../script/execution.ts';
import { escaped, joined } from '../script/values.ts';

export interface Word {
  text: string;
  line: number;
  isBraced: boolean;
}

export interface Command {
  line: number;
  text: string;
  words: Word[];
  isOutput?: boolean;
  /** The quote or bracket that is never closed. */
  unclosed?: string;
}

const BLANKS = /(?:[ \t]|\\[ \t]*\n)*/y;
const VARIABLE = /\$(?:\{[^}\n]{0,256}\}|(?:\w|::)+(?:\([^)\n]{0,256}\))?)/y;

/** Where a word that is not in braces ends, or -1. */
function endOfWord(source: string, start: number): number {
  const isQuoted = source[start] === '"';
  for (let at = start + Number(isQuoted); at < source.length; at++) {
    const character = source.charAt(at);
    if (isQuoted && character === '"') return at + 1;
    if (!isQuoted && (/[ \t\n;]/.test(character) || matchAt(BLANKS, source, at))) return at;
    if (character === '\\') at++;
    else if (character === '[') at = closerOf(source, at);
    if (at < 0) return -1;
  }
  return isQuoted ? -1 : source.length;
}

/** Each search for a closer that is not there reads to the end, so there are only so many. */
const MAX_UNCLOSED = 50;

export function commandsOf(source: string, firstLine: number): Command[] {
  const commands: Command[] = [];
  let [at, line, faults] = [0, firstLine, 0];
  const take = (text: string) => {
    at += text.length;
    if (text.includes('\n')) line += linesIn(text);
    return text;
  };
  while (at < source.length) {
    take(matchAt(/[\s;]*/y, source, at));
    if (take(promptAt(source, at) || matchAt(/#[^\n]*/y, source, at))) continue;
    const start = at;
    const command: Command = { line, text: '', words: [] };
    command.isOutput = take(outputAt(source, at)) !== '';
    while (!command.isOutput && at < source.length && !/[\n;]/.test(source.charAt(at))) {
      const opener = source.charAt(at);
      const end = opener === '{' ? closerOf(source, at) + 1 : endOfWord(source, at);
      if (end <= 0) {
        const isLast = ++faults === MAX_UNCLOSED;
        command.unclosed = `A quote or bracket is never closed.${isLast ? ` That is the limit of ${faults} such faults, so the rest is not read.` : ''}`;
        take(isLast ? source.slice(at) : matchAt(/[^\n]*/y, source, at));
        break;
      }
      const text = /["{]/.test(opener) ? source.slice(at + 1, end - 1) : source.slice(at, end);
      command.words.push({ text, line, isBraced: opener === '{' });
      take(source.slice(at, end));
      take(matchAt(BLANKS, source, at));
    }
    command.text = source.slice(start, at);
    if (command.text) commands.push(command);
  }
  return commands;
}

export interface Substitutes {
  variable(name: string): string;
  script(text: string): string;
}

function* piecesOf(text: string, substitutes: Substitutes): Generator<string> {
  for (let at = 0; at < text.length; ) {
    const variable = matchAt(VARIABLE, text, at);
    let piece = variable || matchAt(/\\[ \t]*\n[ \t]*|\\.|[^\\$[]+|./sy, text, at);
    if (piece === '[') {
      piece = text.slice(at, requireCloser(text, at) + 1);
      yield substitutes.script(piece.slice(1, -1));
    } else if (variable.startsWith('${')) yield substitutes.variable(variable.slice(2, -1));
    else if (variable) yield substitutes.variable(substituted(variable.slice(1), substitutes));
    else if (piece.startsWith('\\')) yield piece.includes('\n') ? ' ' : escaped(piece.slice(1));
    else yield piece;
    at += piece.length;
  }
}

export const substituted = (text: string, substitutes: Substitutes): string =>
  joined(piecesOf(text, substitutes), '', String);

export const unwrapped = (text: string) => text.replace(/\\[ \t]*\n[ \t]*/g, ' ');

export const elementsOf = (list: string) =>
  itemsOf(list, /[{"]|\S+/g, '{"').map(({ text }) => text);

export const listOf = (elements: string[]) =>
  joined(elements, ' ', (element) => (/[\s"[$;]|^\{|^$/.test(element) ? `{${element}}` : element));
