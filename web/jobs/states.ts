import type { HoldfastEvent, ItemStates, ItemView, JobView } from '../../src/client/index.js';
import type { Tone } from '../ui/badge.js';

/** To the API, an item whose change is in the base by now is still `succeeded`. */
export type ItemStatus = ItemView['status'] | 'merged';

/** In the order of the progress bar. */
export const ITEM_TONES: Record<ItemStatus, Tone> = {
  merged: 'success',
  succeeded: 'success',
  unchanged: 'neutral',
  reverted: 'neutral',
  failed: 'danger',
  cancelled: 'neutral',
  blocked: 'warning',
  waiting: 'warning',
  parked: 'warning',
  running: 'accent',
  pending: 'neutral',
};
export const ITEM_STATUSES = Object.keys(ITEM_TONES) as ItemStatus[];

export const JOB_TONES: Record<JobView['status'], Tone> = {
  running: 'accent',
  paused: 'warning',
  completed: 'success',
  failed: 'danger',
  cancelled: 'neutral',
};

export function statusOf({ status, merged }: ItemView): ItemStatus {
  return merged ? 'merged' : status;
}

/** The letters of the map, with `m` for the merged items. */
export function lettersOf({ first, states, merged }: ItemStates): string {
  const positions = new Set(merged?.positions);
  return merged
    ? states.replace(/s/g, (letter, at: number) => (positions.has(first + at) ? 'm' : letter))
    : states;
}

export function letterOf(status: ItemStatus): string {
  return status === 'reverted' ? 'x' : status === 'parked' ? 'z' : status.charAt(0);
}

export function statusOfLetter(letter: string | undefined): ItemStatus {
  return ITEM_STATUSES.find((status) => letterOf(status) === letter) ?? 'pending';
}

/** Unlike the job's own counts, these do not overlap. */
export function countsOf({ counts, waiting, parked }: JobView, merged = 0): Record<ItemStatus, number> {
  return {
    ...counts,
    merged,
    succeeded: Math.max(0, counts.succeeded - merged),
    waiting,
    parked,
    running: counts.running - waiting - parked,
  };
}

export function isUnderWay(job: JobView | undefined): boolean {
  return job?.status === 'running' || job?.status === 'paused';
}

/** The sessions of a job's items are named after it. */
export function concerns(job: string): (event: HoldfastEvent) => boolean {
  return (event) =>
    'job' in event
      ? event.job === job
      : event.session.startsWith(job) && /^(turn|approval)\./.test(event.type);
}
