import type { Options } from '../config/options.js';
import type { Place } from '../permissions/judged-tool.js';
import type { GuardPlan } from '../processes/guard/plan.js';
import type { SandboxPlan } from '../processes/sandbox/plan.js';

/** The call's entry in the journal. */
export interface CallJournal {
  /** What an earlier attempt passed to `recordIntent`, as JSON. */
  intent: unknown;
  /** True if an earlier attempt began before the host last started. Its files may not have reached the disk. */
  begunBeforeReboot: boolean;
  /** Resolves once the intent is durable. Call it before the effect. */
  recordIntent(intent: unknown): Promise<void>;
}

export interface FileKnowledge {
  /** The hash that a `knownFiles` change last recorded for this real path. */
  knownHash(realPath: string): Promise<string | undefined>;
  /**
   * False if a deny rule, the protection of Holdfast's home, or an ask rule that nobody has answered for this call
   * covers this absolute path. The result then says which rules left something out.
   */
  mayRead(path: string): boolean;
  /** @internal True if a rule may make `mayRead` false. */
  hasReadRules?: boolean;
  /** @internal What the result must say of the paths for which it was. */
  describeLeftOut?(): string | undefined;
}

/** @internal */
export interface CommandSetup {
  /** The submitter's environment with the settings' `env`, without Holdfast's secrets. */
  env: Record<string, string>;
  /** This call's own folder for a supervised command. The same on every attempt; it may not exist yet. */
  spool: string;
  /** Shell exports written by SessionStart hooks, to be read before each command. It may not exist. */
  envFile?: string;
  /** The command is a job's own, and stops at its first failure. */
  failsFast?: boolean;
  /** Absent only if settings turn the guard off. */
  guard?: GuardPlan;
  /** Present if commands must run in the sandbox. */
  sandbox?: SandboxPlan;
}

/** Lets a call go on beyond its turn. The task takes over the call's spool, and ends when the spool says so. */
export interface TaskHandover {
  /** Present if calls must not move to the background by themselves: the timeout of one that names none. */
  foregroundTimeoutMs?: number;
  /** The id of the task that an earlier attempt started. */
  find(): Promise<string | undefined>;
  /** Returns the task's id, which is the same on every attempt. */
  start(summary: string): Promise<string>;
}

export interface OutsideEvent {
  /** The JSON that was sent, which nothing has checked. */
  data?: unknown;
  /** The name of the token that sent it. */
  by: string;
  sentAt: string;
}

export interface ToolContext<Progress = unknown> extends Place {
  /** Aborted when the call is cancelled. Never aborted because a worker stops. */
  signal: AbortSignal;
  /**
   * The same on every attempt of this call, and when an MCP client repeats one that did not finish. Different for
   * every other call. Safe as a file name.
   */
  idempotencyKey: string;
  /** 1, and one more for each attempt that the tool's `retry` policy has asked for. A crash does not count. */
  attempt: number;
  /** The `env` of the turn's settings. */
  env: Readonly<Record<string, string>>;
  /** @internal Names the call's row in the store. For a built-in tool it is also the `idempotencyKey`. */
  callKey: string;
  /** Reaches the event log at once. */
  progress(update: Progress): void;
  /** The `pinned` value of the preview, if a person approved this call after seeing one. */
  approved?: unknown;
  /** The names of the tokens that approved this call. Absent if nobody was asked. */
  approvedBy?: string[];
  /** What a person answered, for a tool that declares `checkAnswers`. */
  answers?: Record<string, string>;
  /** Who is calling. */
  caller: { session: string; turn: string };
  /** The session's folder for saved output, which Read may open. It may not exist yet. */
  outputs: string;
  /** @internal */
  options: Options;
  /**
   * Resolves with the session's oldest event of this name that no other wait has had, or with undefined once the time
   * is up. If it has to wait, this run of `call` is dropped, and `call` runs again from its start when the wait is
   * over. So the tool needs `recovery: 'repeat'`, and what it does before the wait must be safe to repeat.
   */
  waitForEvent(name: string, options: { timeoutMs: number }): Promise<OutsideEvent | undefined>;
  journal: CallJournal;
  files: FileKnowledge;
  /** @internal */
  commands: CommandSetup;
  /** @internal */
  task: TaskHandover;
}

/** How long a cancelled tool may take to stop before its outcome is given up as unknown. */
export const STOP_GRACE_MS = 15_000;
