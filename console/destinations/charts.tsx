import { useEffect, useRef, useState } from 'preact/hooks';
import UPlot from 'uplot';
import type { Sample } from './stats.ts';

export function Sparkline({ samples }: { samples: Sample[] }) {
  const recent = samples.slice(-30).map(({ depth }) => depth);
  const depths = recent.length === 1 ? [...recent, ...recent] : recent;
  const top = Math.max(1, ...depths);
  const points = depths.map(
    (depth, index) => `${(100 * index) / (depths.length - 1)},${19 - (17 * depth) / top}`,
  );
  return (
    <svg class="sparkline" viewBox="0 0 100 20" role="img" aria-label="Recent depth">
      <polygon points={`0,20 ${points.join(' ')} 100,20`} />
      <polyline points={points.join(' ')} />
    </svg>
  );
}

interface Props {
  title: string;
  samples: Sample[];
  series: Record<string, (sample: Sample) => number>;
  format(value: number): string;
}

const HEIGHT = 160;
const SHORTEST_SECONDS = 30;
const dark = matchMedia('(prefers-color-scheme: dark)');
const colour = (name: string) => getComputedStyle(document.body).getPropertyValue(name).trim();
const clock = (seconds: number) => new Date(seconds * 1000).toLocaleTimeString('en-GB');

const spanOf = (from: number, to: number): [number, number] => [
  Math.min(from, to - SHORTEST_SECONDS),
  to,
];

function optionsOf({ series, format }: Props, width: number): UPlot.Options {
  const axis = {
    stroke: colour('--muted'),
    ticks: { show: false },
    grid: { stroke: colour('--line'), width: 1 },
  };
  return {
    width,
    height: HEIGHT,
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { time: false, range: ({ data: [times] }) => spanOf(times[0] ?? 0, times.at(-1) ?? 0) },
      y: { range: (_, __, top) => [0, Math.max(4, top * 1.15)] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 100,
        grid: { show: false },
        values: (_, ticks) => ticks.map(clock),
      },
      { ...axis, size: 64, values: (_, ticks) => ticks.map(format) },
    ],
    series: [
      { label: 'At', value: (_, at) => (at === null ? '' : clock(at)) },
      ...Object.keys(series).map((label, index): UPlot.Series => {
        const stroke = colour(index === 0 ? '--accent' : '--second');
        return {
          label,
          stroke,
          fill: `${stroke}22`,
          width: 2,
          points: { show: false },
          value: (_, value) => (value === null ? '' : format(value)),
        };
      }),
    ],
  };
}

const dataOf = ({ samples, series }: Props): UPlot.AlignedData => [
  samples.map(({ at }) => at / 1000),
  ...Object.values(series).map((read) => samples.map(read)),
];

export function Chart(props: Props) {
  const { title, samples } = props;
  const container = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<UPlot>();
  const [isDark, setDark] = useState(dark.matches);
  // A canvas takes no colours from the style sheet, so it is made anew when they change.
  useEffect(() => {
    const element = container.current as HTMLElement;
    const made = new UPlot(optionsOf(props, element.clientWidth), dataOf(props), element);
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    observer.observe(element);
    dark.addEventListener('change', () => setDark(dark.matches), { once: true });
    setPlot(made);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [isDark]);
  useEffect(() => {
    plot?.setData(dataOf(props));
  }, [plot, samples]);
  return (
    <figure class="card chart">
      <figcaption>{title}</figcaption>
      <div ref={container} />
    </figure>
  );
}
