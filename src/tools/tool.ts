// The contract that every tool meets: built in, custom or MCP.
import type { z } from 'zod';
import type { Mode, Settings } from '../config/settings.js';
import type { Snapshot } from '../config/turn-settings.js';
import type { ToolErrorKind } from '../errors/tool-error.js';
import type { ResultContent } from '../models/messages.js';
import type { JudgedTool, Place } from '../permissions/judged-tool.js';
import type { ToolContext } from './context.js';
import type { RetryPolicy } from './retry-policy.js';

/** What a retry does when the process that began the call has died. */
export type Recovery =
  /** Runs it again: it has no side effects, or they are idempotent. */
  | 'repeat'
  /** Calls it again; the tool compares its recorded intent with the world, then finishes or reports. */
  | 'reconcile'
  /** Calls it again; the tool attaches to a supervised process that outlived the worker. */
  | 'reattach'
  /** Reports `interrupted`. */
  | 'unknown';

/** What a person is shown before they approve a call. */
export interface Preview {
  diff?: string;
  text?: string;
  /** Handed back as `context.approved`, so that the tool can do exactly what was shown, or nothing. */
  pinned?: unknown;
  /** @internal The call is bound to fail for this reason, so nobody is asked. */
  refusal?: string;
}

/** Changes to the session. They are data, and apply after the call's parallel group, in call order. */
export interface ContextChange {
  cwd?: string;
  /** A sub-agent's holds only where it is narrower than its parent's. */
  mode?: Mode;
  /** @internal Moves the session into a worktree, or out of one. */
  workspace?: { folder: string; worktreeId: string | null };
  /** Files whose content the agent now knows, by real path, each with the hash of its bytes. */
  knownFiles?: Record<string, string>;
}

export interface ToolResult<Output> {
  data: Output;
  /** Marks a call that ran and did not succeed, such as a command that exited with 1. */
  errorKind?: ToolErrorKind;
  /** A file that holds the whole output, where `data` holds only its start. The budget points to it. */
  overflow?: { path: string; bytes: number };
  /** Extra text for the model, placed after the results. */
  messages?: string[];
  contextChange?: ContextChange;
  /** @internal What `render` made of `data`, where that was done in another process. */
  rendered?: ResultContent;
  /** @internal This is a failure, after which the tool's retry policy wants it called again. */
  retryAfterMs?: number;
}

/**
 * Thrown by a tool to park its call, at no cost, until the topic is announced or the time has come. The tool is
 * then called again, and may also be called early, so it must check for itself. Its recovery cannot be `unknown`.
 */
export class Wait extends Error {
  override readonly name: string = 'Wait';

  constructor(readonly until: { topic?: string; time?: number }) {
    super('The call is waiting');
  }
}

export type ToolSource =
  | { kind: 'built-in' }
  | { kind: 'mcp'; server: string }
  | { kind: 'custom'; module: string }
  /** Declared by a turn, and run by its submitter. */
  | { kind: 'client' }
  /** Passed to `startWorker`. */
  | { kind: 'worker' };

/**
 * Where a built-in tool may be offered, beside a session of Holdfast's own: to MCP clients, to a program's own loop,
 * and to a job's item, whose work must all be in its worktree.
 */
export const OUTLETS = ['mcp', 'toolkit', 'item'] as const;
export type Outlet = (typeof OUTLETS)[number];

export interface Tool<Input = unknown, Output = unknown, Progress = unknown> extends JudgedTool<Input> {
  description: string;
  input: z.ZodType<Input>;
  recovery: Recovery;
  /** For a custom tool. Without it, an error is the call's result. */
  retry?: RetryPolicy;
  /** Longer results are saved to a file and previewed. `Infinity` for a tool that limits itself. */
  maxResultSizeChars: number;
  /** `finish` lets a running call end by itself when its turn is cancelled. */
  onCancel: 'abort' | 'finish';
  /** When a call fails, cancel this tool's other calls in the same response. */
  failureCancelsSiblings: boolean;
  isConcurrencySafe(input: Input): boolean;
  /** It may delete or overwrite something for good. A request for approval says so. */
  isDestructive(input: Input): boolean;
  /** One line for people. */
  summary(input: Input): string;
  /** Makes paths absolute. Hooks, rules and `call` get this copy; the transcript keeps the original. */
  normalize(input: Input, place: Place): Input;
  /** Returns what is wrong, if anything. Runs before permission is given, so it must not look at files. */
  validateInput(input: Input, place: Place): string | undefined | Promise<string | undefined>;
  call(input: Input, context: ToolContext<Progress>): Promise<ToolResult<Output>>;
  /** What the model reads. */
  render(data: Output): ResultContent;
  /** Replaces the standard message for input that does not fit the schema; undefined keeps it. */
  formatSchemaError?(error: z.ZodError, raw: unknown): string | undefined;
  /** Called only when a person is asked. It has no side effects. Undefined if there is nothing to add. */
  preview?(input: Input, place: Place, turn?: string): Promise<Preview | undefined>;
  /** For a tool that puts questions to a person: what is wrong with their answers, if anything. */
  checkAnswers?(input: Input, answers: Record<string, string>): string | undefined;
  /** @internal For a tool whose traits depend on a turn's settings: the same tool, as it is under these. */
  tailor?(settings: Snapshot): Tool<Input, Output, Progress>;
  /** @internal This call starts a program that only the guard confines. */
  needsGuard?(input: Input, place: Place): boolean;
  /** @internal By default a built-in tool is offered in none of these. Any other tool is offered in all. */
  offeredIn?: readonly Outlet[];
  /** @internal Paragraphs for the system prompt. Unlike the description, they may depend on a session's settings. */
  systemPrompt?(settings: Snapshot): string[];
  /** @internal Set by the registry: the tool may have left something in the store that a cancelled call must settle. */
  usesStore?: boolean;
  /** @internal False leaves it out of the catalogue, as when it has no back end. */
  isEnabled?(settings: Settings): boolean;
  /** @internal Holdfast's own: it is in a catalogue only where it is named. */
  internal?: boolean;
  /** @internal Only the agent of a job's item has it, and has it whatever else its tools are limited to. */
  endsItem?: boolean;
  /** A model is told only its name, until it loads the tool with ToolSearch. */
  shouldDefer?: boolean;
  /** Beats `shouldDefer`. */
  alwaysLoad?: boolean;
  /** @internal What ToolSearch matches and shows, where `description` is cut short. */
  fullDescription?: string;
  /** @internal Marks the tool that loads the deferred ones. In a catalogue without it, none is deferred. */
  loadsDeferred?: boolean;
  /** @internal Set by the catalogue. Absent means `worker`. */
  source?: ToolSource;
  /** @internal Set by the catalogue for an MCP or custom tool: the hash of its description and schema. */
  fingerprint?: string;
  /** @internal Set by the catalogue where this process does not have a custom tool's code. */
  isStandIn?: boolean;
  /** @internal Its worker has long been gone. It is not offered, but a call to it still waits for that worker. */
  isUnlisted?: boolean;
  /** @internal Set for a custom tool: parses an input where the code is, and gives the tool as it is for that input. */
  bind?(input: unknown, place: Place): Promise<{ tool: Tool; input: unknown } | { problem: string }>;
  /** @internal Set by `bind`: checks and renders a hook's replacement of `data`. */
  replaceOutput?(output: unknown): Promise<{ data: unknown; content: ResultContent }>;
  /** The shape of `data`. A PostToolUse hook's replacement must fit it. */
  output?: z.ZodType<Output>;
}

export const ITEM_OUTCOMES = ['done', 'nothing_to_do', 'gave_up'] as const;

export interface Ending {
  /** The agent has ended the conversation, for this reason. */
  ended?: string;
  /** With `ended`: how the agent of a job's item says that it went. */
  outcome?: (typeof ITEM_OUTCOMES)[number];
  /** With `ended`: the turn's output, which fits its schema. */
  output?: { value: unknown };
}

export interface CourseResult<Output> extends ToolResult<Output>, Ending {
  /** A message to the user. Its event is stored together with the result, and so exactly once. */
  brief?: string;
}
