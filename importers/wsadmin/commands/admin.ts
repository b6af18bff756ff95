import { didYouMean } from '../../../shared/validation/nearest.ts';
import { bracketed, parametersOf, rowsOf } from '../script/arguments.ts';
import type { Execution, Host } from '../script/execution.ts';
import type { Value } from '../script/values.ts';
import {
  derivedFrom,
  holdsUnknown,
  isRefusal,
  Raised,
  readable,
  textOf,
  unknown,
} from '../script/values.ts';
import { busCommands } from './buses.ts';
import type { Command } from './call.ts';
import { Call } from './call.ts';
import { Cell } from './cell.ts';
import { destinationCommands, savedOutput } from './destinations.ts';
import { busIds, idOf } from './ids.ts';
import { jmsCommands } from './jms.ts';
import { mediationCommands } from './mediations.ts';
import { roleCommands } from './roles.ts';
import { entriesIn } from './show.ts';

const commands = new Map(
  Object.entries({
    ...busCommands,
    ...destinationCommands,
    ...mediationCommands,
    ...roleCommands,
    ...jmsCommands,
  }),
);

const LOOKUP = /^(list|get|show|query|is|has|complete|types|attributes)/;
const OF_THE_BUS = /SIB|(Connector|Default|Destination|Topic|Root|ForeignBus)Roles?$/;
const OF_CLIENTS = /SIBJMS/;
const NAMING = [
  'name',
  'identifier',
  'destinationname',
  'mediationname',
  'user',
  'group',
  'destination',
  'bus',
];

function helpOn(topic: string): string {
  const command = commands.get(topic);
  if (command)
    return [`${topic}: ${command.summary}`, ...command.parameters.map((name) => `  -${name}`)].join(
      '\n',
    );
  return [...commands].map(([name, { summary }]) => `${name} - ${summary}`).join('\n');
}

/** wsadmin's objects: AdminTask, AdminConfig and the rest. */
export class Admin implements Host {
  readonly #execution: Execution;
  readonly #cell: Cell;
  readonly #waiting: { phase: number; carryOut(): void }[] = [];
  readonly #reported = new Set<string>();
  /** The bus of the showSIBDestination that a transcript has just given. */
  #shownBus: string | undefined;

  constructor(execution: Execution) {
    this.#execution = execution;
    this.#cell = new Cell(execution.session);
  }

  invoke(object: string, method: string, values: Value[]): Value {
    this.#shownBus = undefined;
    const command = object === 'AdminTask' ? commands.get(method) : undefined;
    // A scope, where there is one, comes first.
    if (command) return this.#run(method, command, parametersOf(values.at(-1) ?? ''));
    const texts = values.map((value) => (Array.isArray(value) ? bracketed(value) : textOf(value)));
    const [first = '', second = ''] = texts;
    const subject = object === 'AdminConfig' ? this.#cell.ids.get(first) : undefined;
    if (subject && method === 'modify') {
      const { bus, name } = subject;
      const rows = rowsOf(second).map(([key = '', ...words]): [string, string] => [
        key,
        words.join(' '),
      ]);
      const equal = name === undefined ? 'modifySIBus' : 'modifySIBDestination';
      return this.invoke('AdminTask', equal, [
        [['bus', bus], ...(name ? [['name', name]] : []), ...rows].flatMap(([key, value = '']) => [
          `-${key}`,
          value,
        ]),
      ]);
    }
    const answer = this.#answer(object, method, first, second);
    // A lookup in a loop is reported once, or it would hide the other findings.
    const { file, line } = this.#execution.location;
    const key = `${line} ${method} ${answer === undefined} ${file}`;
    if (LOOKUP.test(method) && this.#reported.has(key)) return answer ?? unknown();
    this.#reported.add(key);
    const report = this.#about(`${object}.${method}`);
    if (answer !== undefined)
      report.kept(
        undefined,
        method === 'save' ? 'Changes are saved together, at the end.' : undefined,
      );
    else if (LOOKUP.test(method)) {
      report.notApplicable(undefined, 'It looks something up in WebSphere.');
      return unknown();
    } else if (object === 'AdminConfig' && method === 'reset')
      report.failed(undefined, 'The changes before this are not taken back.');
    else if (object === 'AdminTask' && OF_THE_BUS.test(method) && !OF_CLIENTS.test(method))
      report.failed(
        undefined,
        `The importer does not have this command.${didYouMean(method, [...commands.keys()])}`,
      );
    else if (
      object === 'AdminConfig' &&
      (/SIB/.test(first) || (holdsUnknown(first) && /modify|remove/.test(method)))
    )
      report.failed(undefined, "If this changes a bus, write it as one of AdminTask's commands.");
    else
      report.notApplicable(
        undefined,
        'It concerns the application server or its applications, not the bus.',
      );
    return answer ?? unknown();
  }

  /** What can be answered without WebSphere. */
  #answer(object: string, method: string, first: string, second: string): string | undefined {
    const cell = this.#cell;
    if (method === 'help' && object === 'AdminTask') return helpOn(first);
    if (object !== 'AdminConfig') return undefined;
    if (method === 'save') return '';
    if (method === 'showAttribute' && /^(name|identifier)$/.test(second)) {
      const subject = cell.ids.get(first);
      return subject && (subject.name ?? subject.bus);
    }
    if (method === 'list' && first === 'SIBus') return busIds(cell);
    const [, bus] = (method === 'getid' && /\/SIBus:([^/]+)\/?$/.exec(first)) || [];
    if (bus === undefined) return undefined;
    if (holdsUnknown(bus)) return derivedFrom(bus);
    return cell.findBus(bus) ? idOf(cell, bus) : '';
  }

  output(text: string): void {
    const [bus, { session }] = [this.#shownBus, this.#execution];
    this.#shownBus = undefined;
    // Carried out on a live broker, a transcript's answers would undo what has changed since.
    if (!/^"?\{/.test(text) || (bus !== undefined && session.isLive))
      this.#execution.report.notApplicable(undefined, 'It is what wsadmin printed.');
    else this.#run('showSIBDestination output', savedOutput(bus ?? session.bus), entriesIn(text));
  }

  #about(label: string) {
    this.#execution.spendOnFinding();
    return this.#execution.session.report.about(this.#execution.location, readable(label));
  }

  #run(name: string, command: Command, parameters: [string, string][]): Value {
    const given = new Map(parameters.map(([key, value]) => [key.toLowerCase(), value]));
    const subject = NAMING.map((key) => given.get(key)).find(Boolean) ?? '';
    const report = this.#about(`${name} ${subject.slice(0, 256)}`.trim());
    const isGuarded = !command.phase && this.#execution.guards > 0;
    const carryOut = () => {
      const call = new Call(report, parameters);
      this.#cell.isGuarded = isGuarded;
      try {
        const result = command.carryOut(call, this.#cell);
        call.close(command);
        if (name === 'showSIBDestination')
          this.#shownBus = given.get('bus') ?? this.#execution.session.bus;
        return result ?? '';
      } catch (error) {
        if (!isRefusal(error)) throw error;
        const isCaught = isGuarded && error instanceof Raised;
        call.refuse(
          isCaught ? 'notApplicable' : 'failed',
          isCaught ? `${error.message} The script catches that.` : error.message,
        );
        if (isCaught) throw error;
        return unknown();
      }
    };
    if (!command.phase) return carryOut();
    this.#waiting.push({ phase: command.phase, carryOut });
    return '';
  }

  finish(): void {
    for (const { carryOut } of this.#waiting.sort((a, b) => a.phase - b.phase)) carryOut();
    this.#cell.finish();
  }
}
