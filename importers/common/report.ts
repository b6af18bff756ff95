export const verdicts = ['kept', 'approximated', 'notApplicable', 'failed'] as const;

/** `failed` is a statement that could not be read, or that the vendor itself would have refused. */
type Verdict = (typeof verdicts)[number];

export interface Location {
  file: string;
  line: number;
}

export interface Finding extends Location {
  verdict: Verdict;
  /** The command and its object, such as `DEFINE QLOCAL(ORDERS)`. */
  command: string;
  /** Absent where the finding is about the command itself. */
  attribute?: string;
  /** For `kept`, what it has become; for `approximated`, how; otherwise why. */
  note?: string;
  /** It would lose messages or open access, as it did at the vendor's. */
  isRisk?: boolean;
}

/** The findings about one command. Each takes the attribute, or undefined for the command itself. */
export interface CommandReport
  extends Record<Verdict, (attribute: string | undefined, note?: string) => void> {
  /** Kept, and pointed out. */
  risk(attribute: string | undefined, note: string): void;
}

export class Report {
  readonly findings: Finding[] = [];

  about({ file, line }: Location, command: string): CommandReport {
    const add =
      (verdict: Verdict, isRisk?: boolean) => (attribute: string | undefined, note?: string) => {
        this.findings.push({ file, line, verdict, command, attribute, note, isRisk });
      };
    return {
      kept: add('kept'),
      approximated: add('approximated'),
      notApplicable: add('notApplicable'),
      failed: add('failed'),
      risk: add('kept', true),
    };
  }
}
