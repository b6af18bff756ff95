// A folder of an MQRFH2 looks like XML, but is not: it declares no namespaces, keeps line ends and control
// characters as they are, and ends at a NUL. So no XML library reads it faithfully.

export class MalformedHeader extends Error {
  override readonly name = 'MalformedHeader';
  /** In bytes, from the start of the message. */
  readonly offset: number;

  constructor(offset: number, fault: string) {
    super(`The header is malformed at byte ${offset}: ${fault}`);
    this.offset = offset;
  }
}

/** An element with no others inside it. */
export interface Leaf {
  /** From the folder's name down. */
  path: string[];
  text: string;
  attributes: Record<string, string>;
  /** In characters, from the start of the folder. */
  at: number;
}

export interface Folder {
  name: string;
  attributes: Record<string, string>;
  leaves: Leaf[];
}

const DEEPEST = 128;

/** Each element counts once for each level of its path. Far above what the most properties of a message need. */
const MOST_LEVELS = 50_000;
const TAG = /<(\/?)([^\s<>/='"&]+)((?:\s+[^\s<>/='"]+\s*=\s*(?:'[^'<]*'|"[^"<]*"))*)\s*(\/?)>/y;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

export const escaped = (text: string) =>
  text.replace(/[&<>\0]/g, (c) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;' })[c] ?? '&#0;');

function unescaped(text: string, fail: (fault: string) => never): string {
  return text.replace(
    /&(?:(amp|lt|gt|quot|apos);|#(\d{1,7}|x[\da-fA-F]{1,6});)?/g,
    (_, name, number) => {
      const point = Number(`0${number}`);
      if (name) return ENTITIES[name] as string;
      return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff)
        ? String.fromCodePoint(point)
        : fail('Write "&" as "&amp;".');
    },
  );
}

/** `fail` is told the offset in characters. */
export function parseFolder(text: string, fail: (at: number, fault: string) => never): Folder {
  const open: (Leaf & { isGroup?: boolean })[] = [];
  const leaves: Leaf[] = [];
  for (let from = 0, levels = 0; ; from = TAG.lastIndex) {
    const at = text.indexOf('<', from);
    if (at < 0)
      fail(text.length, open.length > 0 ? 'An element is not closed.' : 'Expected a folder.');
    TAG.lastIndex = at;
    const [, closes, name = '', list = '', isEmpty] = TAG.exec(text) ?? fail(at, 'Expected a tag.');
    const [between, parent] = [text.slice(from, at), open.at(-1)];
    const isValue = closes && !parent?.isGroup && open.length > 1;
    if (!isValue && between.trim() !== '') fail(from, 'Text must be inside an element of its own.');
    if (closes && (parent?.path.at(-1) !== name || list || isEmpty))
      fail(at, 'This end tag has no start tag.');
    if (!closes) {
      if (open.length === DEEPEST) fail(at, `Elements are nested more than ${DEEPEST} deep.`);
      levels += open.length;
      if (levels > MOST_LEVELS) fail(at, 'The folder has too many elements.');
      if (parent) parent.isGroup = true;
      const pairs = [...list.matchAll(/([^\s=]+)\s*=\s*(?:'([^']*)'|"([^"]*)")/g)];
      const attributes = Object.fromEntries(
        pairs.map(([, key, single, double]) => [key, single ?? double]),
      );
      open.push({ path: [...(parent?.path ?? []), name], text: '', attributes, at });
      if (!isEmpty) continue;
    }
    const { isGroup, ...element } = open.pop() as (typeof open)[number];
    if (open.length === 0) {
      if (text.slice(TAG.lastIndex).trim() !== '')
        fail(TAG.lastIndex, 'Only blanks may follow a folder.');
      return { name, attributes: element.attributes, leaves };
    }
    if (!isGroup)
      leaves.push({
        ...element,
        text: closes ? unescaped(between, (fault) => fail(from, fault)) : '',
      });
  }
}
