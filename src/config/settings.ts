// The shape of settings after all layers are merged. It is plain JSON, so a turn can keep a snapshot.
import type { ApprovalPolicy } from './approval-policy.js';
import type { HookHandler } from './hook-handler.js';
import type { McpServerConfig } from './mcp/entry.js';
import type { Options } from './options.js';

export const MODES = [
  'default',
  'acceptEdits',
  'plan',
  'dontAsk',
  'bypassPermissions',
  'auto',
  'bubble',
] as const;
export type Mode = (typeof MODES)[number];

export type Behavior = 'allow' | 'ask' | 'deny';

export interface Source {
  layer: 'managed' | 'flag' | 'local' | 'project' | 'user' | 'grant';
  /** The settings file, if it came from one. */
  file?: string;
  /** What a `/path` pattern starts from. Absent means the workspace, so that such rules follow a worktree. */
  anchor?: string;
}

export interface RuleEntry {
  text: string;
  behavior: Behavior;
  source: Source;
  /** For an ask rule that is the `match` of an approval policy. */
  policy?: ApprovalPolicy;
}

export const HOOK_EVENTS = [
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'PostToolUseFailure',
  'PermissionDenied',
  'PostToolBatch',
  'UserPromptSubmit',
  'SessionStart',
  'Stop',
  'SubagentStop',
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

/** The events that concern one tool call. */
export const TOOL_EVENTS: readonly HookEvent[] = [
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'PostToolUseFailure',
  'PermissionDenied',
];

export interface HookEntry {
  event: HookEvent;
  matcher?: string;
  /** One permission rule that the call must match. */
  if?: string;
  handler: HookHandler;
  timeoutSeconds?: number;
  onFailure?: 'block';
  statusMessage?: string;
  source: Source;
}

export interface SandboxSettings {
  enabled: boolean;
  isolateFiles: boolean;
  isolateNetwork: boolean;
  allowedDomains: string[];
  /** Absolute paths that may be written beside the working directories. */
  allowWrite: string[];
  /** Absolute paths to hide beside those that Read deny rules name. */
  denyRead: string[];
  /** Absolute paths to keep read-only although they lie in a writable folder. */
  denyWrite: string[];
  /** These beat `allowedDomains`, and any approval. */
  deniedDomains?: string[];
  /** The names of variables that a sandboxed command does not get. */
  hiddenVariables?: string[];
  /** No approval can let a command out of the sandbox. */
  mandatory?: boolean;
  /** No approval can add to `allowedDomains`. */
  fixedDomains?: boolean;
}

/** Sentences that extend the built-in rules of auto mode's classifier. */
export interface AutoModeSettings {
  model?: string;
  environment: string[];
  allow: string[];
  deny: string[];
  /** In auto mode, allow rules do not cover commands. */
  classifyAllShell?: boolean;
}

/** A folder that trusted settings have named, or that the user has installed. */
export interface Plugin {
  name: string;
  root: string;
  /** Its `CLAUDE_PLUGIN_DATA`. Absent in a snapshot that an earlier version stored. */
  data?: string;
  /** Absolute paths of the folders, or single files, that hold each kind of definition. */
  agents: string[];
  skills: string[];
  commands: string[];
  /** Absent in a snapshot that an earlier version stored. */
  workflows?: string[];
}

export const CUSTOMIZATIONS = ['skills', 'agents', 'hooks', 'mcp'] as const;
export type Customization = (typeof CUSTOMIZATIONS)[number];

export const SKILL_OVERRIDES = ['on', 'name-only', 'user-invocable-only', 'off'] as const;
export type SkillOverride = (typeof SKILL_OVERRIDES)[number];

export interface Settings {
  /** The folder whose `.claude/` and `.holdfast/` were read. For a git worktree, the original repository. */
  projectRoot: string;
  trusted: boolean;
  rules: RuleEntry[];
  defaultMode?: Mode;
  additionalDirectories: string[];
  bypassDisabled: boolean;
  autoDisabled: boolean;
  managedRulesOnly: boolean;
  blockReadsOutside: boolean;
  blockWritesOutside: boolean;
  restricted: boolean;
  /** From `--tools`: the only tools that the turn has. */
  tools?: string[];
  env: Record<string, string>;
  /** The hosts that `env` names for models, by variable, such as a gateway in `ANTHROPIC_BASE_URL`. */
  modelHosts?: Record<string, string>;
  hooks: HookEntry[];
  sandbox: SandboxSettings;
  autoMode: AutoModeSettings;
  mcpServers: McpServerConfig[];
  plugins?: Plugin[];
  /** What may come only from plugins and managed settings. */
  pluginOnly?: Customization[];
  skillShellDisabled?: boolean;
  bundledSkillsDisabled?: boolean;
  /** No script may start. */
  workflowsDisabled?: boolean;
  /** By a skill's name in lower case. */
  skillOverrides?: Record<string, SkillOverride>;
  /** Instructions that managed settings hold in place of a file. */
  claudeMd?: { file: string; text: string }[];
  /** Globs of instruction files to leave out, by the settings file that lists them. */
  claudeMdExcludes?: { file: string; globs: string[]; trusted: boolean }[];
  options: Options;
  /** What a person should hear: invalid rules, and what was ignored because the project is untrusted. */
  notices: string[];
}

/** What the command line, or an API request, adds to the settings files. */
export interface SettingsFlags {
  mode?: Mode;
  allow?: string[];
  ask?: string[];
  deny?: string[];
  /** An absolute path. */
  settingsFile?: string;
  /** Absolute paths. A later file beats an earlier one. */
  mcpConfigFiles?: string[];
  /** Trusts the project for this turn only. */
  trust?: boolean;
  sandbox?: boolean;
  restricted?: boolean;
  tools?: string[];
}
