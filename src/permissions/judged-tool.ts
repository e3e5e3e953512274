// What the permission check knows of a tool, and of where it is called.
import type { ApprovalPolicy } from '../config/approval-policy.js';
import type { Behavior } from '../config/settings.js';
import type { SandboxPlan } from '../processes/sandbox/plan.js';

/** What a call touches. Permission rules are matched against this, so they need not know any tool by name. */
export type Access =
  /** An absolute path. `tree` marks a search of everything below it. */
  | { kind: 'read'; path: string; tree?: boolean }
  | { kind: 'write'; path: string }
  | {
      kind: 'command';
      command: string;
      /** @internal By default it is Bash. */
      shell?: 'powershell';
    }
  | { kind: 'domain'; host: string }
  /** The plain specifier of a rule such as `Agent(reviewer)` or `Skill(deploy)`. */
  | {
      kind: 'name';
      name: string;
      /** @internal The name is an MCP server's, so a deny or ask rule on that whole server holds too. */
      isServer?: boolean;
    };

/** A tool's own view of a call. It never beats a deny rule, and its `allow` never beats an ask rule. */
export interface ToolVerdict {
  behavior: Behavior;
  reason: string;
  /** With `ask`: only a person's decision on this very call will do. No mode, hook, grant or classifier can. */
  needsPerson?: boolean;
  /** With `ask`: who must approve. It implies `needsPerson`. */
  policy?: ApprovalPolicy | ApprovalPolicy[];
}

/** What a tool's `checkPermissions` may return. A policy says what it needs, so it can do without a reason. */
export type DeclaredVerdict =
  ToolVerdict | { behavior: 'ask'; reason?: string; policy: ApprovalPolicy | ApprovalPolicy[] };

/** Where a call happens. */
export interface Place {
  /** The session's current directory. */
  cwd: string;
  /** The session's starting directory (or its worktree), then any additional ones. */
  workingDirectories: readonly string[];
  /** What `~` stands for. */
  userHome: string;
  /** @internal The same plan as `commands.sandbox`, for what is decided before a call runs. */
  sandbox?: SandboxPlan;
}

export interface JudgedTool<Input = unknown> {
  name: string;
  aliases: readonly string[];
  isReadOnly(input: Input): boolean;
  access(input: Input): Access[];
  checkPermissions(input: Input, place: Place): ToolVerdict | undefined;
  /** What auto mode's classifier is told about a call. Without it, a person is asked. */
  describeForClassifier?(input: Input): string;
  /** It runs commands or reaches the network, so `--restricted` leaves it out unless `--tools` names it. */
  unconfined?: boolean;
  /** @internal It only gives the turn's answer, as a last message would, so no rule or limit on tools applies. */
  givesOutput?: boolean;
}
