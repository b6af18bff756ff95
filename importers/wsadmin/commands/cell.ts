import { checkName } from '../../../shared/admin/settings/check-settings.ts';
import type { Grant } from '../../../shared/api/schemas/access.ts';
import type {
  BusDefinition,
  DestinationDefinition,
} from '../../../shared/api/schemas/definitions.ts';
import {
  DEFAULT_BUS,
  DEFAULT_ENGINE,
  DEFAULT_TOPIC_SPACE,
  linkQueueName,
} from '../../../shared/api/values/names.ts';
import { isAlias } from '../../../shared/catalog/destination-records.ts';
import { quoted } from '../../../shared/errors.ts';
import { limits } from '../../../shared/limits.ts';
import type { Session } from '../../common/session.ts';
import { busOf, nameMap } from '../../common/session.ts';
import { Raised, Refusal } from '../script/values.ts';
import type { Call, Outcome } from './call.ts';
import { validName } from './call.ts';

export type DestinationType = NonNullable<DestinationDefinition['type']>;

export interface Located {
  bus: string;
  name: string;
  destination: DestinationDefinition;
}

export const typeOf = ({ type }: DestinationDefinition) => type ?? 'queue';

export const standsForAnother = (destination: DestinationDefinition) =>
  isAlias({ type: typeOf(destination) });

/** The definitions, as WebSphere's commands see them. A cell is all that one wsadmin administers. */
export class Cell {
  readonly session: Session;
  /** What was added only because a command referred to it. A later command may still create it. */
  readonly assumed = new WeakSet<object>();
  /** What each configuration id that was given out stands for. */
  readonly ids = new Map<string, { bus: string; name?: string }>();
  readonly jmsTopics = new Map<string, { space: Located; topic?: string }>();
  /** Whether the script stands ready to catch a refusal. Then it is asking whether something exists. */
  isGuarded = false;
  readonly #grants = new Map<BusDefinition, Map<string, Grant>>();
  readonly #checks: (() => void)[] = [];

  constructor(session: Session) {
    this.session = session;
  }

  /** On a live broker, refuses. Otherwise reports that the caller adds what is missing. */
  missing(call: Call, what: string, isAsked = false): void {
    if (this.session.isLive || (isAsked && this.isGuarded))
      throw new Raised(`There is no ${what}.`);
    call.say(
      'approximated',
      undefined,
      `No command before this creates the ${what}, so it is added with defaults.`,
    );
  }

  findBus(name: string): BusDefinition | undefined {
    return name === DEFAULT_BUS
      ? busOf(this.session, name)
      : this.session.definitions.buses?.[name];
  }

  bus(name: string): BusDefinition {
    return busOf(this.session, name);
  }

  requireBus(call: Call, name = call.get('bus') ?? this.session.bus): string {
    if (this.findBus(validName(name))) return name;
    this.missing(call, `bus ${quoted(name)}`);
    this.assumed.add(this.bus(name));
    return name;
  }

  find(bus: string, name: string): DestinationDefinition | undefined {
    return this.session.definitions.buses?.[bus]?.destinations?.[name];
  }

  add(bus: string, name: string, type: DestinationType): Located {
    checkName(validName(name));
    const home = this.bus(bus);
    const destination = type === 'queue' ? {} : { type };
    home.destinations ??= nameMap();
    home.destinations[name] = destination;
    return { bus, name, destination };
  }

  /** `isAsked` is for the object of a command, as against what it only refers to. */
  require(call: Call, bus: string, name: string, type: DestinationType, isAsked = false): Located {
    const destination = this.find(bus, name);
    if (destination) return { bus, name, destination };
    // Every bus of WebSphere's starts with this one.
    if (name === DEFAULT_TOPIC_SPACE) return this.add(bus, name, 'topicSpace');
    checkName(validName(name));
    const noun = this.session.isLive ? 'destination' : type.replace('Space', ' space');
    this.missing(call, `${noun} ${quoted(name)} on the bus ${quoted(bus)}`, isAsked);
    const added = this.add(bus, name, type);
    this.assumed.add(added.destination);
    return added;
  }

  engines(bus: string): string[] {
    return [...new Set([DEFAULT_ENGINE, ...Object.keys(this.findBus(bus)?.engines ?? {})])];
  }

  addEngine(bus: string, name: string): void {
    if (this.engines(bus).includes(validName(name))) return;
    if (this.engines(bus).length >= limits.engines)
      throw new Refusal(`A bus has at most ${limits.engines} engines.`);
    const home = this.bus(bus);
    home.engines ??= nameMap();
    home.engines[name] = {};
  }

  addLink(call: Call, bus: string, other: string): void {
    if (other === bus) throw new Refusal('A bus cannot be its own foreign bus.');
    validName(linkQueueName(other));
    this.requireBus(call, other);
    const home = this.bus(bus);
    home.links ??= nameMap();
    home.links[other] ??= {};
  }

  /** The bus in this deployment that a link leads to, or undefined if it leads to a remote one. */
  requireLink(call: Call, bus: string, other: string): string | undefined {
    if (!this.bus(bus).links?.[other]) {
      this.missing(call, `link from ${quoted(bus)} to ${quoted(other)}`);
      this.addLink(call, bus, other);
    }
    const link = this.bus(bus).links?.[other];
    return link?.address ? undefined : (link?.remoteBus ?? other);
  }

  grants(bus: string): Map<string, Grant> {
    const home = this.bus(bus);
    const grants = this.#grants.get(home) ?? new Map(home.grants?.map((one) => [keyOf(one), one]));
    this.#grants.set(home, grants);
    return grants;
  }

  /** For a parameter that names what a later command may define. */
  checkLater(call: Call, parameter: string, check: () => Outcome): undefined {
    call.postpone(parameter);
    this.#checks.push(() => call.attempt(parameter, () => check() ?? ['kept']));
  }

  finish(): void {
    for (const check of this.#checks) check();
    for (const [bus, grants] of this.#grants) bus.grants = [...grants.values()];
  }
}

export const keyOf = ({ user, group, role, destination, subscription, topic }: Grant) =>
  JSON.stringify([user, group, role, destination, subscription, topic]);
