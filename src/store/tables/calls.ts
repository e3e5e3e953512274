import type { ResultContent } from '../../models/messages.js';
import type { HookOpinion } from '../../permissions/decision.js';
import type { ProcessIdentity } from '../../processes/identity.js';
import type { CallRequest, CallResult } from '../../tools/call.js';
import type { ContextChange, ToolResult } from '../../tools/tool.js';
import type { Json } from '../json.js';

export type CallStatus =
  /** The tool has not been called. */
  | 'queued'
  | 'executing'
  /** It has its one result. */
  | 'completed'
  /** Its group is over, and its context change is applied. */
  | 'yielded'
  /** An inner call, whose result is now part of the result of the call that made it. */
  | 'folded';

/** What the PreToolUse hooks left. */
export interface Hooked {
  opinion?: HookOpinion;
  updatedInput?: unknown;
}

/** The stored decision to allow a call. No tool runs without one. */
export interface Permit {
  /** The input that was allowed, where a hook or a person changed it. */
  input?: unknown;
  /** The pinned part of the preview that a person approved. */
  approved?: unknown;
  /** The names of the tokens that approved it. */
  approvedBy?: string[];
  /** A person's answers, for a tool that asks them something. */
  answers?: Record<string, string>;
}

/** What a call adds to its turn beside its result. */
export interface CallEffects {
  messages?: string[];
  contextChange?: ContextChange;
  /** The real paths of the files that it read or changed. */
  files?: string[];
  /** A hook has asked for the turn to end. */
  stop?: string;
}

/** What the tool returned, kept only until the PostToolUse hooks have seen it. */
export interface Execution extends Omit<ToolResult<unknown>, 'data'> {
  /** Absent if the tool threw. */
  data?: unknown;
  content: ResultContent;
  durationMs: number;
}

/** Where a call stands under its tool's retry policy. */
export interface Backoff {
  /** The attempts that have failed and asked for another. */
  failures: number;
  /** Present until the next attempt begins. `error` is that of the last one. */
  next?: { dueAt: number; error: string };
}

export interface CallsTable {
  /** `TURN.STEP.POSITION`. Unlike `id`, it is unique everywhere and safe as a file name. */
  key: string;
  turnId: string;
  step: number;
  position: number;
  status: CallStatus;
  cancelReason: Json<string> | null;
  /** The topic on which a parked tool waits. */
  waitsFor: string | null;
  id: Json<string>;
  name: Json<string>;
  hooked: Json<Hooked> | null;
  permit: Json<Permit> | null;
  effects: Json<CallEffects> | null;
  input: Json<Pick<CallRequest, 'input' | 'malformedInput'>>;
  execution: Json<Execution> | null;
  result: Json<CallResult> | null;
  /** One line about it, once it has been decided. */
  summary: Json<string> | null;
  createdAt: number;
  decidedAt: number | null;
  startedAt: number | null;
  finishedAt: number | null;
  /** Each time that its claim was taken from a worker that had died. */
  retriedAt: Json<number[]> | null;
  backoff: Json<Backoff> | null;
  /** Set while no worker that has its tool is running. */
  awaitsWorkerSince: number | null;
}

export interface JournalTable {
  key: string;
  /** Null once the owner has let go without an outcome. Only the session's own host ever claims its work. */
  owner: Json<ProcessIdentity> | null;
  firstBoot: string;
  intent: Json<unknown> | null;
  outcome: Json<{ value: unknown }> | null;
  /** How many of its owners' deaths count against the work. */
  crashes: number | null;
}
