// How a run reads at a terminal. What a script wrote is made visible here, so that it cannot drive the terminal.
import type { ScriptCounts, ScriptLogEntry, ScriptPhaseView, ScriptSummary } from '../../client/index.js';
import { describeSpend } from '../../jobs/report/figures.js';
import { countOf, formatCount } from '../../text/count.js';
import { visible } from '../terminal/output.js';

/** `990 of 1,000 agents succeeded, 4 failed, 6 not begun` */
export function describeAgents(counts: ScriptCounts, isPaused = false): string {
  if (counts.total === 0) return 'no agents';
  const { failed, cancelled, running, waiting, pending } = counts;
  // In a paused run, an agent is either held or ending its step.
  const begun = { [isPaused ? 'unfinished' : 'running']: running };
  const others = Object.entries({ failed, cancelled, ...begun, waiting, 'not begun': pending });
  return [
    `${formatCount(counts.succeeded)} of ${countOf(counts.total, 'agent')} succeeded`,
    ...others.flatMap(([label, count]) => (count > 0 ? `${formatCount(count)} ${label}` : [])),
  ].join(', ');
}

export function describeRunSpend({ usage }: Pick<ScriptSummary, 'usage'>): string | undefined {
  const tokens = usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  return describeSpend({ usage: { tokens, cost: usage.cost } });
}

export function describeRun(run: ScriptSummary): string {
  return [describeAgents(run.counts, run.status === 'paused'), describeRunSpend(run)]
    .filter(Boolean)
    .join(' · ');
}

export function describePhase(phase: ScriptPhaseView, isPaused: boolean): string {
  return [describeAgents(phase.counts, isPaused), describeSpend(phase)].filter(Boolean).join(' · ');
}

export function titleOf({ title }: ScriptPhaseView): string {
  return inOneLine(title) || '(no phase)';
}

/** Every line has the mark of its kind, so that a script cannot pass for Holdfast. */
export function describeEntry({ kind, text }: ScriptLogEntry): string {
  const mark = { phase: '▸ ', log: '  ', notice: '! ' }[kind];
  return mark + visible(text).replaceAll('\n', `\n${mark}`);
}

export function inOneLine(text: string): string {
  return visible(text).replace(/\s*[\n\t]\s*/g, ' ');
}
