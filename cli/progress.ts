import { SingleBar } from 'cli-progress';

/** Shows a bar on a terminal's standard error while `work` runs. */
export async function withProgress<T>(
  noun: string,
  work: (update: (done: number, total: number) => void) => Promise<T>,
): Promise<T> {
  const bar = new SingleBar({ format: `{bar} {value} of {total} ${noun}`, clearOnComplete: true });
  return work((done, total) => {
    if (!bar.isActive) bar.start(total, 0);
    bar.setTotal(Math.max(done, total));
    bar.update(done);
  }).finally(() => bar.stop());
}
