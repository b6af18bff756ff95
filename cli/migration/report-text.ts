import type { Finding } from '../../importers/common/report.ts';
import { verdicts } from '../../importers/common/report.ts';
import { grouped } from '../../shared/collections.ts';
import { printable } from '../output.ts';

const WORDS = {
  kept: 'kept',
  approximated: 'approximated',
  notApplicable: 'not applicable',
  failed: 'failed',
};

const lineOf = ({ file, line, verdict, command, attribute, note, isRisk }: Finding) =>
  printable(
    `${file}:${line}: ${isRisk ? 'RISK' : WORDS[verdict]}: ${command}${attribute ? ` ${attribute}` : ''}${note ? `: ${note}` : ''}`,
  );

function summaryOf(findings: Finding[]): string {
  const byVerdict = grouped(findings, ({ verdict }) => verdict);
  const counts = verdicts.map(
    (verdict) => `${byVerdict.get(verdict)?.length ?? 0} ${WORDS[verdict]}`,
  );
  const risks = findings.filter(({ isRisk }) => isRisk).length;
  return `Commands and attributes: ${counts.join(', ')}. Risks: ${risks}.\n`;
}

/** Every finding, in the order read. */
export const fullReport = (findings: Finding[]) =>
  `${summaryOf(findings)}${findings.map((one) => `${lineOf(one)}\n`).join('')}`;

/** What was not simply kept, worst first. Like findings share a line, but for failures. */
export function shortReport(findings: Finding[]): string {
  const rank = ({ verdict, isRisk }: Finding) =>
    verdict === 'failed' ? 0 : isRisk ? 1 : verdict === 'approximated' ? 2 : 3;
  const notable = findings.filter(({ verdict, isRisk }) => verdict !== 'kept' || isRisk);
  const alike = grouped(notable, (one) =>
    one.verdict === 'failed' ? one : `${rank(one)} ${one.attribute} ${one.note}`,
  );
  const lines = [...alike.values()]
    .sort(([a], [b]) => rank(a) - rank(b))
    .map(
      (some) =>
        `${lineOf(some[0])}${some.length > 1 ? ` (and ${some.length - 1} more like it)` : ''}\n`,
    );
  return summaryOf(findings) + lines.join('');
}
