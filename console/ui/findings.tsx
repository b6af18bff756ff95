import type { Finding } from '../../shared/api/schemas/diagnosis.ts';
import { Prose } from './prose.tsx';
import { Badge } from './states.tsx';

const TONES = { stopped: 'bad', warning: 'warn', note: '' };

export const Findings = ({ of }: { of: Finding[] }) => (
  <ul class="findings" aria-label="Findings">
    {of.map(({ severity, summary, remedy }) => (
      <li key={summary} class={`notice ${TONES[severity]}`}>
        <Badge of={severity} />
        <div>
          <strong>{summary}</strong>
          <p>
            <Prose text={remedy} />
          </p>
        </div>
      </li>
    ))}
  </ul>
);
