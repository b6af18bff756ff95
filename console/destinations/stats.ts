import type { Stats } from '../../shared/api/schemas/inspection.ts';
import { sourceOf } from '../api/client.ts';
import { useLoad } from '../api/hooks.ts';
import type { PagePath } from '../api/page-paths.ts';
import { duration, number } from '../ui/words.ts';

export type Sample = Stats & { at: number };

// The broker keeps no history, so a chart shows what this tab has seen.
const seen = new Map<string, Sample[]>();
const SAMPLES_KEPT = 300;

export function useStats(path: PagePath, everyMs: number, isPaused = false) {
  async function sample() {
    const now = { ...(await sourceOf(path).stats()), at: Date.now() };
    const key = JSON.stringify(path);
    const samples = [...(seen.get(key) ?? []), now].slice(-SAMPLES_KEPT);
    seen.set(key, samples);
    return { now, samples };
  }
  return useLoad(path, sample, { everyMs, isPaused });
}

export const depthText = ({ depth, estimated }: Stats) =>
  `${estimated ? '≈ ' : ''}${number(depth)}`;
export const ageText = ({ oldestAgeMs }: Stats) => (oldestAgeMs ? duration(oldestAgeMs) : '–');
