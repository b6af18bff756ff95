import { randomUUID } from 'node:crypto';
import type { Broker } from '../../broker.ts';
import {
  type BusRecord,
  type Part,
  type PartField,
  partNouns,
  requireBus,
  requirePart,
} from '../../catalog/buses.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import {
  applyEdit,
  checkPreconditions,
  type Edit,
  etagOf,
  type Preconditions,
  type Versioned,
} from '../../records/edits.ts';
import { reviseBus } from './buses.ts';

/** Policies, transports, channels, bridges and mediations are all small named things in the bus's own record. */
export interface PartKind<Settings extends object, View> {
  field: PartField;
  /** Checks a part after an edit, and returns it as it is stored. */
  check(
    broker: Broker,
    bus: BusRecord,
    part: Part<Settings>,
    before?: Part<Settings>,
  ): Promise<Part<Settings>>;
  /** Refuses to remove a part that is needed. */
  checkUnused?(broker: Broker, bus: BusRecord, name: string): Promise<void>;
  view(part: Part<Settings>, isNew: boolean): View;
}

export function partsOf<Settings extends object, View>(kind: PartKind<Settings, View>) {
  const noun = partNouns[kind.field].toLowerCase();
  const all = (bus: BusRecord) => (bus[kind.field] ?? []) as unknown as Part<Settings>[];
  const find = (bus: BusRecord, name: string) => all(bus).find((part) => part.name === name);
  const versioned = (part: Part<Settings>, created = false): Versioned<View> => ({
    view: kind.view(part, created),
    etag: etagOf(part.uuid, part.settings),
    created,
  });

  const require = (bus: BusRecord, name: string) =>
    requirePart(bus, kind.field, name) as unknown as Part<Settings>;

  async function save(
    broker: Broker,
    busName: string,
    name: string,
    edit: Edit<Settings>,
  ): Promise<Versioned<View>> {
    let created = false;
    const bus = await reviseBus(broker, busName, async (bus) => {
      const before = edit.merge ? require(bus, name) : find(bus, name);
      created = !before;
      checkPreconditions(edit, before && versioned(before).etag, `The ${noun} ${quoted(name)}`);
      const edited = {
        uuid: randomUUID(),
        ...before,
        name,
        settings: applyEdit(before?.settings, edit),
      };
      const parts = [
        ...all(bus).filter((part) => part !== before),
        await kind.check(broker, bus, edited, before),
      ];
      const revised = { ...bus, [kind.field]: parts.sort((a, b) => (a.name < b.name ? -1 : 1)) };
      if (
        parts.length > limits.busParts ||
        Buffer.byteLength(JSON.stringify(revised)) > limits.recordBytes
      ) {
        throw new BrokerError(
          'TooLarge',
          `A bus has at most ${limits.busParts} ${kind.field}, and ${limits.recordBytes} bytes of settings.`,
        );
      }
      return revised;
    });
    return versioned(require(bus, name), created);
  }

  async function remove(
    broker: Broker,
    busName: string,
    name: string,
    preconditions: Preconditions,
  ): Promise<View> {
    let view: View | undefined;
    await reviseBus(broker, busName, async (bus) => {
      const part = require(bus, name);
      await kind.checkUnused?.(broker, bus, name);
      checkPreconditions(preconditions, versioned(part).etag, `The ${noun} ${quoted(name)}`);
      view = versioned(part).view;
      return { ...bus, [kind.field]: all(bus).filter((other) => other !== part) };
    });
    return view as View;
  }

  const read = async (broker: Broker, busName: string) => (await requireBus(broker, busName)).value;
  return {
    kind,
    save,
    remove,
    show: async (broker: Broker, busName: string, name: string) =>
      versioned(require(await read(broker, busName), name)),
    list: async (broker: Broker, busName: string) =>
      all(await read(broker, busName)).map((part) => versioned(part).view),
  };
}
