import { randomUUID } from 'node:crypto';
import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';

/** Writes files, and replaces none of them until all are on the disk. */
export function replaceFiles(texts: Map<string, string>): void {
  const drafts = new Map<string, string>();
  try {
    for (const [name, text] of texts) {
      const before = statSync(name, { throwIfNoEntry: false });
      // Such as /dev/stdout, which must stay what it is.
      if (before && !before.isFile()) {
        writeFileSync(name, text);
        continue;
      }
      const file = before ? realpathSync(name) : name;
      const draft = `${file}.${randomUUID().slice(0, 8)}.tmp`;
      drafts.set(draft, file);
      writeFileSync(draft, text, { mode: before?.mode, flush: true });
    }
    for (const [draft, file] of drafts) renameSync(draft, file);
  } finally {
    for (const draft of drafts.keys()) rmSync(draft, { force: true });
  }
}
