import { attempt } from '../common/outcomes.ts';
import type { Importer, Session, Source } from '../common/session.ts';
import { Admin } from './commands/admin.ts';
import { Jacl } from './jacl/script.ts';
import { Jython } from './jython/script.ts';
import { Execution } from './script/execution.ts';

const JYTHON_FILE = /\.(py|jy|jython)$/i;
const JACL_FILE = /\.(jacl|tcl)$/i;
const JACL_LINE =
  /^[ \t]*(?:wsadmin>[ \t]*)?(?:\$Admin|(?:set|puts|proc|foreach|source)[ \t]+[^\s=(]|(?:if|catch)[ \t]*\{)/gm;
const JYTHON_LINE =
  /^[ \t]*(?:wsadmin>[ \t]*)?(?:Admin\w+\.|(?:print|def|import)\b|\w+[ \t]*=[^\n,]*$)/gm;

/** Saved output is read in either language, since a transcript mixes it with commands. */
function isJacl({ file, text }: Source): boolean {
  if (JYTHON_FILE.test(file) || JACL_FILE.test(file)) return JACL_FILE.test(file);
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  return count(JACL_LINE) > 0 && count(JACL_LINE) >= count(JYTHON_LINE);
}

export function importerFor(session: Session): Importer {
  const execution = new Execution(session);
  const admin = new Admin(execution);
  const [jacl, jython] = [new Jacl(execution, admin), new Jython(execution, admin)];
  return {
    read(source) {
      const { file, text } = source;
      // At its prompt wsadmin shows each command's result. In a script it does not.
      const isTyped =
        !(JYTHON_FILE.test(file) || JACL_FILE.test(file)) || text.includes('wsadmin>');
      execution.open(file);
      // A statement reports its own faults. This is for one that cannot even be told from the next.
      attempt(session.report.about({ file, line: 1 }, file), undefined, () =>
        (isJacl(source) ? jacl : jython).read(text, isTyped),
      );
    },
    finish() {
      execution.finish();
      admin.finish();
    },
  };
}
