import { attempt, refuse } from '../common/outcomes.ts';
import type { Importer, Session, Source } from '../common/session.ts';
import { changeRights } from './access.ts';
import { bridgeSection } from './bridges.ts';
import type { Statement } from './commands.ts';
import { commandIn, statementOf } from './commands.ts';
import type { Section } from './connections.ts';
import { channelSection, transportSection } from './connections.ts';
import type { Format } from './files.ts';
import { formatOf, formats } from './files.ts';
import { changeQueue } from './queues.ts';
import { Server } from './server.ts';
import { changeTopic, createDurable } from './topics.ts';
import type { Word } from './words.ts';
import { linesOf, wordsOf } from './words.ts';

type Reader = (server: Server, source: Source) => void;

const byLine =
  (statementIn: (words: Word[]) => Statement): Reader =>
  (server, { file, text: whole }) => {
    const { report } = server.session;
    for (const { line, text } of linesOf(whole)) {
      // What follows may be a password.
      const start = text
        .split(/[\s=]+/, 2)
        .join(' ')
        .slice(0, 60);
      attempt(report.about({ file, line }, start), undefined, () => {
        const { title, handler, words } = statementIn(wordsOf(text));
        const findings = report.about({ file, line }, title);
        attempt(findings, undefined, () => handler(server, words, findings));
      });
    }
  };

const bySection =
  (section: Section): Reader =>
  (server, { file, text: whole }) => {
    let title = '';
    let take: ReturnType<Section> | undefined;
    for (const { line, text } of linesOf(whole)) {
      const heading = /^\[([^\]]*)\]/.exec(text);
      if (heading) [title, take] = [heading[0], undefined];
      const report = server.session.report.about({ file, line }, title || text.slice(0, 60));
      attempt(report, undefined, () => {
        if (heading) take = section(server, (heading[1] as string).trim(), report);
        else (take ?? refuse('It is not below a [heading] that could be read.'))(text, report);
      });
    }
  };

function aclEntry([first, ...rest]: Word[]): Statement {
  const kind = (['queue', 'topic', 'admin'] as const).find((one) => one === first?.key);
  if (!kind) refuse('Expected QUEUE=, TOPIC= or ADMIN.');
  const name = kind === 'admin' ? [] : [{ text: first?.value ?? '', key: '' }];
  return statementOf(`grant ${kind}`, changeRights('grant', kind), [...name, ...rest]);
}

const readers: Record<Format, Reader> = {
  transports: bySection(transportSection),
  channels: bySection(channelSection),
  queues: byLine((words) => statementOf('queue', changeQueue('create'), words)),
  topics: byLine((words) => statementOf('topic', changeTopic('create'), words)),
  script: byLine(commandIn),
  durables: byLine((words) => statementOf('durable', createDurable, words)),
  bridges: bySection(bridgeSection),
  acl: byLine(aclEntry),
};

const UNKNOWN = `It is not a tibemsadmin script, and neither its name nor its content says which file it is. Name it one of ${formats
  .flatMap((format) => (format === 'script' ? [] : `${format}.conf`))
  .join(', ')}.`;

export function importerFor(session: Session): Importer {
  const sources: { source: Source; format: Format }[] = [];
  return {
    read(source) {
      const format = formatOf(source);
      if (format) sources.push({ source, format });
      else
        session.report
          .about({ file: source.file, line: 1 }, source.file)
          .failed(undefined, UNKNOWN);
    },
    finish() {
      const server = new Server(session);
      sources.sort((a, b) => formats.indexOf(a.format) - formats.indexOf(b.format));
      for (const { source, format } of sources) readers[format](server, source);
      server.finish();
    },
  };
}
