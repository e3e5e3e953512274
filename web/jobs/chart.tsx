import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { tokenValue, useScheme } from '../shell/theme.js';
import type { Tone } from '../ui/badge.js';
import { useWidth } from './width.js';

interface Props {
  title: string;
  /** Said beside the title, and in place of the picture to those who cannot see it. */
  summary: string;
  kind: 'bars' | 'area';
  /** Seconds since 1970, then a row for each tone. Later rows are drawn over earlier ones. */
  data: [number[], ...number[][]];
  tones: Tone[];
  format: (value: number) => string;
  /** Replaces the summary while the pointer is over this index. */
  describe: (index: number) => string;
}

const HEIGHT = 132;
const DAY_SECONDS = 86_400;
const TIME_STEPS = [1, 60]
  .flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit))
  .concat([1, 2, 6, 12, 24, 48, 168, 720, 8760].map((hours) => hours * 3600));

export function Chart({ title, summary, kind, data, tones, format, describe }: Props): VNode {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [hovered, setHovered] = useState<number | null>(null);
  const width = useWidth(box);
  const scheme = useScheme();
  useLayoutEffect(() => {
    if (!box.current || width === 0) return undefined;
    const options = optionsFor({ kind, tones, format }, width);
    const hooks = { setCursor: [({ cursor }: uPlot) => setHovered(cursor.idx ?? null)] };
    const made = new uPlot({ ...options, hooks }, data, box.current);
    plot.current = made;
    return () => made.destroy();
  }, [width, scheme, format]);
  useLayoutEffect(() => plot.current?.setData(data), [data]);
  const at = hovered === null ? undefined : data[0][hovered];
  return (
    <section class="card">
      <div class="panel-head chart-head">
        <h2>{title}</h2>
        <span class="muted small ellipsis">
          {hovered === null || at === undefined ? summary : `${timeOf(at, 1)} · ${describe(hovered)}`}
        </span>
      </div>
      <div ref={box} class="chart" role="img" aria-label={`${title}: ${summary}`} />
    </section>
  );
}

function optionsFor(
  { kind, tones, format }: Pick<Props, 'kind' | 'tones' | 'format'>,
  width: number,
): uPlot.Options {
  const axis = {
    stroke: tokenValue('--muted'),
    font: `11px ${tokenValue('--font')}`,
    ticks: { show: false },
  };
  const bars = uPlot.paths.bars?.({ size: [0.75, 24], radius: 0.15 });
  return {
    width,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      // Half an interval at each end, so that the outer bars are whole.
      x: {
        range: ({ data: [times] }, min, max) => {
          const half = ((times[1] ?? min + 1) - min) / 2;
          return [min - half, max + half];
        },
      },
      y: { range: (_plot, _min, max) => [0, max > 0 ? max * 1.1 : 1] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 70,
        incrs: TIME_STEPS,
        grid: { show: false },
        values: (_plot, times, _axis, _space, step) => times.map((at) => timeOf(at, step)),
      },
      {
        ...axis,
        size: 52,
        space: 22,
        grid: { stroke: tokenValue('--border'), width: 1 },
        values: (_plot, values) =>
          values.map((value) => (kind === 'bars' && value % 1 !== 0 ? '' : format(value))),
      },
    ],
    series: [
      {},
      ...tones.map((tone) => ({
        points: { show: false },
        ...(kind === 'bars'
          ? { paths: bars, width: 0, fill: tokenValue(`--${tone}-solid`) }
          : { width: 2, stroke: tokenValue(`--${tone}-solid`), fill: `${tokenValue(`--${tone}-solid`)}22` }),
      })),
    ],
  };
}

function timeOf(seconds: number, step: number): string {
  const date = new Date(seconds * 1000);
  if (step >= DAY_SECONDS) return date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' });
  return date.toLocaleTimeString(undefined, { timeStyle: step < 60 ? 'medium' : 'short', hourCycle: 'h23' });
}
