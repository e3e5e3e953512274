// All that passes through Temporal: ids and a few small flags. Content stays in the store.

/** Workflows get their timeouts as an argument, so that changing a setting never changes a replay. */
export interface Timing {
  heartbeatTimeoutMs: number;
  workflowTaskTimeoutMs: number;
  historyEvents: number;
}

/** Other builds write it too: a team's other hosts, and schedules in Temporal. So a new field must be optional. */
export interface WorkflowInput {
  /** The id of what the workflow is for, in the store. */
  id: string;
  timing: Timing;
}

export type CallStage = 'preHooks' | 'permission' | 'tool' | 'postHooks';

export interface PlannedCall {
  key: string;
  tool: string;
  stage: CallStage;
}

/** A workflow that the store says should be running. */
export interface Child {
  workflow: 'turn' | 'task' | 'lane';
  id: string;
}

/** Nothing can be done until a signal comes, or the time is up. Then the same stage runs again. */
export interface Parked {
  next: 'park';
  wakeAfterMs?: number;
}

export type StepOutcome =
  { next: 'calls'; calls: PlannedCall[]; parallel: number } | { next: 'end' } | Parked;

export type WatchOutcome = { next: 'end' } | Parked;

export type CallOutcome = ({ next: CallStage | 'settled'; alone?: boolean } | Parked) & {
  children?: Child[];
};

export type JobOutcome = WatchOutcome & {
  /** Those that are to be started. */
  lanes: string[];
};

export interface Stages {
  /** Takes a turn as far as it can go without running a call. The model is asked here. */
  step: StepOutcome;
  preHooks: CallOutcome;
  permission: CallOutcome;
  tool: CallOutcome;
  postHooks: CallOutcome;
  /** The turn of a session that should run now, if any. */
  nextTurn: { turn?: string };
  /** Records that a turn's workflow was cancelled in Temporal. */
  cancelTurn: Record<string, never>;
  /** Records a task's end, if it has come. */
  watchTask: WatchOutcome;
  /** Records that a task's workflow was cancelled in Temporal. */
  cancelTask: Record<string, never>;
  /** Starts a schedule's turn, if the store agrees that one is due. */
  fireSchedule: WatchOutcome;
  /** Answers a host request. This name, and that of the `errand` workflow, are stored. */
  runErrand: Record<string, never>;
  /** Gives a script the results that have come, and starts what it asks for. */
  scriptStep: WatchOutcome;
  jobStep: JobOutcome;
  /** Takes a lane's items as far as they can go without running a call. Their git work is done here. */
  laneStep: StepOutcome;
  /** Saves the work of a lane's item that waits for a person, and frees the lane. */
  leaveLane: Record<string, never>;
}

/** What a local activity is told of its workflow. */
export interface Setting {
  /** Nothing else goes on in the workflow, so the stage holds up nothing while it keeps the workflow task open. */
  alone?: boolean;
  /** It is part of a job or a script, and yields to a person's turn. */
  bulk?: boolean;
}

/** Every stage is an activity of this form. A local one answers `slow` if the work is still going on. */
export type Activity<Outcome> = (id: string, setting?: Setting) => Promise<Outcome | 'slow'>;

export type Activities = { [Name in keyof Stages]: Activity<Stages[Name]> };

/** Temporal's lowest priority. A job's lanes and items inherit it, so an interactive turn goes ahead of them. */
export const BULK: { priorityKey: number } = { priorityKey: 5 };
