import type { BusDefinition, DestinationDefinition } from '../../shared/api/schemas/definitions.ts';
import { quoted } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import { Grants } from './grants.ts';
import { destinationName } from './names.ts';
import { attempt, refuse, validName } from './outcomes.ts';
import type { CommandReport } from './report.ts';
import type { Session } from './session.ts';
import { busOf, nameMap } from './session.ts';

type Part = 'policies' | 'transports' | 'channels' | 'bridges';
type PartOf<Kind extends Part> = NonNullable<BusDefinition[Kind]>[string];

export const isQueue = ({ type }: DestinationDefinition) => (type ?? 'queue') === 'queue';

/** The bus that commands are carried out on. Reading it adds nothing to the definitions. */
export class Draft {
  readonly session: Session;
  readonly grants: Grants;
  readonly #waiting: (() => void)[] = [];

  constructor(session: Session) {
    this.session = session;
    this.grants = new Grants(session);
  }

  get bus(): BusDefinition {
    return this.session.definitions.buses?.[this.session.bus] ?? {};
  }

  editBus(name = this.session.bus): BusDefinition {
    return busOf(this.session, name);
  }

  find(name: string, bus = this.session.bus): DestinationDefinition | undefined {
    return this.session.definitions.buses?.[bus]?.destinations?.[name];
  }

  put(name: string, definition: DestinationDefinition, busName?: string): DestinationDefinition {
    destinationName(name);
    const bus = this.editBus(busName);
    bus.destinations ??= nameMap();
    bus.destinations[name] = definition;
    return definition;
  }

  remove(name: string): void {
    delete this.bus.destinations?.[name];
  }

  putPart<Kind extends Part>(kind: Kind, name: string, part: PartOf<Kind>): PartOf<Kind> {
    const parts = (this.bus[kind] ?? nameMap()) as Record<string, PartOf<Kind>>;
    if (!parts[validName(name)] && Object.keys(parts).length >= limits.busParts)
      refuse(`A bus has at most ${limits.busParts} ${kind}.`);
    parts[name] = part;
    Object.assign(this.editBus(), { [kind]: parts });
    return part;
  }

  /** A live broker lacks it for good. An import may have been given only some of the files. */
  supply<T>(noun: string, name: string, report: CommandReport, add: () => T, bus?: string): T {
    const named = quoted(name) + (bus === undefined ? '' : ` on the bus ${quoted(bus)}`);
    if (this.session.isLive) refuse(`There is no ${noun} named ${named}.`);
    const added = add();
    report.approximated(
      undefined,
      `The ${noun} ${named} is not defined, so it is added with defaults.`,
    );
    return added;
  }

  /** Finds a topic space, or adds it. */
  space(name: string, settings: DestinationDefinition): DestinationDefinition {
    const space = this.find(name) ?? this.put(name, { type: 'topicSpace', ...settings });
    if (space.type !== 'topicSpace' || space.topicSyntax !== settings.topicSyntax)
      refuse(`${quoted(name)} is not a topic space with the ${settings.topicSyntax} syntax.`);
    return space;
  }

  purge(report: CommandReport, find: () => { destination: string; subscription?: string }[]) {
    const { isLive, purges, bus } = this.session;
    if (!isLive) return report.notApplicable(undefined, 'Definitions hold no messages.');
    for (const address of find()) purges.push({ bus, ...address });
    report.kept(undefined, 'Purged.');
  }

  show(report: CommandReport, lines: () => string[]): void {
    if (!this.session.isLive) {
      report.notApplicable(undefined, 'It only shows something.');
      return;
    }
    for (const line of lines()) this.session.print(line);
    report.kept(undefined, 'Shown.');
  }

  /** For what depends on definitions that may come later. */
  later(report: CommandReport, attribute: string | undefined, work: () => void): void {
    this.#waiting.push(() => attempt(report, attribute, work));
  }

  finish(): void {
    for (const work of this.#waiting) work();
    this.grants.save();
  }
}
