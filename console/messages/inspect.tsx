import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { BrowsedMessage } from '../../shared/api/schemas/inspection.ts';
import type { PagePath } from '../api/page-paths.ts';
import { busOf } from '../api/page-paths.ts';
import { partsOf } from '../settings/properties-input.tsx';
import { href } from '../ui/route.ts';
import { Facts, Table } from '../ui/table.tsx';
import { number, shown, time, words } from '../ui/words.ts';
import { Bulk } from './bulk.tsx';

/** Laying out the whole of a 4 MiB body would hold the page up. */
const SHOWN_AT_FIRST = 20_000;

function Body({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(text.length <= SHOWN_AT_FIRST);
  if (!text) return <p class="muted">The body is empty.</p>;
  return (
    <>
      <pre>{isWhole ? text : text.slice(0, SHOWN_AT_FIRST)}</pre>
      {!isWhole && (
        <button type="button" onClick={() => setWhole(true)}>
          Show all {number(text.length)} characters
        </button>
      )}
    </>
  );
}

const factsOf = (values: object) =>
  Object.entries(values).map(([name, value]): [string, ComponentChildren] => [
    words(name),
    /^at$|At$/.test(name) ? time(value) : shown(value),
  ]);

interface Props {
  path: PagePath;
  message: BrowsedMessage;
  point: { queuePoint?: string; mediationPoint?: string };
  onDone(outcome: string): void;
}

export function Inspect({ path, message, point, onDone }: Props) {
  const { body, bodyBase64, properties, exception, ...headers } = message;
  const bulk = { path, which: { ...point, ids: [message.id] }, onDone };
  return (
    <div class="stack">
      <h3>Body{bodyBase64 !== undefined && ', in base64'}</h3>
      <Body text={body ?? bodyBase64 ?? ''} />
      {exception && (
        <>
          <h3>Why it is here</h3>
          <Facts of={factsOf(exception)} />
        </>
      )}
      {Object.keys(properties).length > 0 && (
        <Table
          rows={Object.entries(properties).map(([name, property]) => ({
            name,
            ...partsOf(property),
          }))}
          columns={{
            Property: ({ name }) => name,
            Type: ({ type }) => type,
            Value: ({ text }) => text,
          }}
        />
      )}
      <h3>Headers</h3>
      <Facts of={factsOf(headers)} />
      <footer>
        <a href={href([...busOf(path), 'trace'], { id: message.id })}>Follow its trace</a>
        {exception && <Bulk verb="redrive" {...bulk} />}
        <Bulk verb="purge" {...bulk} />
      </footer>
    </div>
  );
}
