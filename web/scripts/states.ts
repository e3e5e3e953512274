import type { HoldfastEvent, ScriptCallView, ScriptCounts, ScriptSummary } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';
import type { Tone } from '../ui/badge.js';
import { describeUsage } from '../ui/measures.js';

export type CallStatus = ScriptCallView['status'];

/** In the order of the progress bar. */
export const CALL_TONES: Record<CallStatus, Tone> = {
  succeeded: 'success',
  failed: 'danger',
  cancelled: 'neutral',
  waiting: 'warning',
  running: 'accent',
  pending: 'neutral',
};
export const CALL_STATUSES = Object.keys(CALL_TONES) as CallStatus[];

const RUN_TONES: Record<ScriptSummary['status'], Tone> = {
  running: 'accent',
  paused: 'warning',
  completed: 'success',
  failed: 'danger',
  cancelled: 'neutral',
};

/** A run whose script went on without some of its agents is not shown as a plain success. */
export function toneOf({ status, counts }: ScriptSummary): Tone {
  return status === 'completed' && counts.failed > 0 ? 'warning' : RUN_TONES[status];
}

export function isUnderWay(run: ScriptSummary | undefined): boolean {
  return run?.status === 'running' || run?.status === 'paused';
}

export function describeProgress({ total, succeeded, failed, waiting }: ScriptCounts): string {
  return [
    total === 0 ? 'No agents' : `${formatCount(succeeded + failed)} of ${countOf(total, 'agent')}`,
    failed > 0 && `${formatCount(failed)} failed`,
    waiting > 0 && `${formatCount(waiting)} waiting`,
  ]
    .filter(Boolean)
    .join(' · ');
}

export function describeSpend({ usage }: ScriptSummary): string | undefined {
  const tokens = usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  return describeUsage({ tokens, cost: usage.cost });
}

/** Counts change with no event of the run's own, so its pages also look again as time passes. */
export function mayConcernRuns({ type }: HoldfastEvent): boolean {
  return /^(script|approval)\./.test(type);
}
