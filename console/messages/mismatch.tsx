import { useState } from 'preact/hooks';
import type { Finding } from '../../shared/api/schemas/diagnosis.ts';
import { sourceOf } from '../api/client.ts';
import { useAction } from '../api/hooks.ts';
import type { PagePath } from '../api/page-paths.ts';
import { Findings } from '../ui/findings.tsx';
import { onSubmitted } from '../ui/page.tsx';
import { Failure } from '../ui/states.tsx';

/** Says which clause of a selector a message fails. */
export function Mismatch({ path, selector }: { path: PagePath; selector: string }) {
  const [findings, setFindings] = useState<Finding[]>([]);
  const { run, error } = useAction();
  async function explain(id?: string): Promise<void> {
    setFindings([]);
    const all = await sourceOf(path).diagnose({ selector, id });
    setFindings(
      all.findings.filter(({ code }) => code.startsWith('selector') || code === 'notFound'),
    );
  }
  return (
    <>
      <form class="toolbar" onSubmit={onSubmitted(({ id }) => run(() => explain(id?.trim())))}>
        <input
          name="id"
          class="grow"
          required
          aria-label="Message id"
          placeholder="The id of a message that you expected here"
        />
        <button type="submit">Why does it not match?</button>
      </form>
      <Failure error={error} />
      <Findings of={findings} />
    </>
  );
}
