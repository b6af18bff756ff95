import type { Stats } from '../../shared/api/schemas/inspection.ts';
import { get, type Place } from '../api/call.ts';
import { useLoad } from '../api/hooks.ts';
import { duration, number } from '../ui/words.ts';

export type Sample = Stats & { at: number };

// The broker keeps no history, so a chart shows what this tab has seen.
const seen = new Map<string, Sample[]>();
const SAMPLES_KEPT = 300;

export function useFigures(place: Place, everyMs: number, isPaused = false) {
  async function sample() {
    const now = { ...(await get<Stats>([...place, 'stats'])), at: Date.now() };
    const key = JSON.stringify(place);
    const samples = [...(seen.get(key) ?? []), now].slice(-SAMPLES_KEPT);
    seen.set(key, samples);
    return { now, samples };
  }
  return useLoad(place, sample, { everyMs, isPaused });
}

export const depthText = ({ depth, estimated }: Stats) =>
  `${estimated ? '≈ ' : ''}${number(depth)}`;
export const ageText = ({ oldestAgeMs }: Stats) => (oldestAgeMs ? duration(oldestAgeMs) : '–');
