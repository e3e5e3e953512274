// A run's progress: a panel under the log that redraws itself at a terminal, and a plain line now and then anywhere else.
import type { ScriptCallView, ScriptCounts, ScriptPhaseView, ScriptView } from '../../client/index.js';
import { describeSpend } from '../../jobs/report/figures.js';
import { countOf, formatCount } from '../../text/count.js';
import { formatDuration } from '../../text/duration.js';
import type { Colors } from '../terminal/output.js';
import { Screen } from '../terminal/screen.js';
import { describeRun, inOneLine, titleOf } from './wording.js';

export interface Standing {
  run: ScriptView;
  phases: ScriptPhaseView[];
  /** The first few. */
  running: ScriptCallView[];
}

export interface ScriptProgress {
  /** Only then does it use the phases and the running calls. */
  isLive: boolean;
  show(standing: Standing): void;
  /** Makes room for other text. */
  clear(): void;
}

const LINE_EVERY_MS = 15_000;
const MOST_PHASES = 8;
const BAR = 12;

export function showProgress(stream: NodeJS.WriteStream, now: () => number = Date.now): ScriptProgress {
  return stream.isTTY && process.env.TERM !== 'dumb' ? drawPanel(stream, now) : writeLines(stream, now);
}

function drawPanel(stream: NodeJS.WriteStream, now: () => number): ScriptProgress {
  const screen = new Screen(stream);
  const { colors } = screen;
  let drawn = 0;
  const erase = (): string => (drawn > 0 ? `\r\u001b[${drawn}A\u001b[J` : '');
  // A line that wrapped, or scrolled off the top, could not be erased.
  const fit = (text: string, margin = 0): string => screen.clip(text, margin + 1);
  return {
    isLive: true,
    show({ run, phases, running }) {
      const elapsed = formatDuration(Math.max(1000, now() - Date.parse(run.createdAt)));
      const lines = [
        ...nearCurrent(phases, run.phase).map(
          (phase) => `${barOf(phase.counts, colors)} ${fit(describeBriefly(phase), BAR + 1)}`,
        ),
        ...running.map(({ label }) => colors.dim(fit(`  ● ${inOneLine(label)}`))),
        ...screen.wrap(`${describeRun(run)} · ${elapsed}`, 1).map(colors.bold),
        ...(run.approvals > 0 ? [colors.yellow(fit(describeWaiting(run)))] : []),
      ].slice(-Math.max(1, (stream.rows || 24) - 1));
      stream.write(`${erase()}${lines.join('\n')}\n`);
      drawn = lines.length;
    },
    clear() {
      stream.write(erase());
      drawn = 0;
    },
  };
}

function writeLines(stream: NodeJS.WriteStream, now: () => number): ScriptProgress {
  let last = { at: now(), line: '' };
  return {
    isLive: false,
    show({ run }) {
      const line = [describeRun(run), ...(run.approvals > 0 ? [describeWaiting(run)] : [])].join('\n');
      if (now() - last.at < LINE_EVERY_MS || line === last.line) return;
      stream.write(`${line}\n`);
      last = { at: now(), line };
    },
    clear() {},
  };
}

function nearCurrent(phases: ScriptPhaseView[], current: string | undefined): ScriptPhaseView[] {
  const at = phases.findIndex(({ title }) => title === current);
  const from = Math.max(0, Math.min(at - MOST_PHASES / 2, phases.length - MOST_PHASES));
  return phases.slice(from, from + MOST_PHASES);
}

function describeBriefly(phase: ScriptPhaseView): string {
  const { total, succeeded, failed, cancelled, running } = phase.counts;
  return [
    titleOf(phase),
    total > 0 && `${formatCount(succeeded + failed + cancelled)}/${formatCount(total)}`,
    failed > 0 && `${formatCount(failed)} failed`,
    running > 0 && `${formatCount(running)} running`,
    describeSpend(phase),
  ]
    .filter(Boolean)
    .join(' · ');
}

function describeWaiting({ script, approvals }: ScriptView): string {
  return `${countOf(approvals, 'request')} waiting: holdfast approvals --session ${script}`;
}

function barOf({ total, succeeded, failed, cancelled }: ScriptCounts, colors: Colors): string {
  const red = Math.ceil(((failed + cancelled) / (total || 1)) * BAR);
  const filled = Math.max(red, Math.floor(((succeeded + failed + cancelled) / (total || 1)) * BAR));
  return (
    colors.green('█'.repeat(filled - red)) +
    colors.red('▓'.repeat(red)) +
    colors.dim('░'.repeat(BAR - filled))
  );
}
