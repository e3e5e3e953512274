import type { MatchedPolicy } from '../config/approval-policy.js';
import type { Behavior, Mode, RuleEntry, Settings } from '../config/settings.js';
import type { JudgedTool, Place } from './judged-tool.js';
import type { Part } from './shell/analysis.js';

/** A parsed and normalised call. */
export interface JudgedCall {
  tool: JudgedTool;
  input: unknown;
  /** The input before a hook or a person changed it. Deny rules judge both. */
  originalInput?: unknown;
}

/** What the PreToolUse hooks made of a call, taken together. */
export interface HookOpinion {
  behavior: Behavior | 'defer';
  reason: string;
}

/** Everything beside the call that a decision depends on. */
export interface PermissionContext extends Place {
  settings: Settings;
  /** `bubble` is resolved to the parent's mode before a call is judged; met here, it acts as `default`. */
  mode: Mode;
  /** Holdfast's state folder, closed to agents in every mode. */
  holdfastHome: string;
  /** Folders inside the state folder that this session may read: its saved outputs. Its worktree is a working directory. */
  ownFolders: readonly string[];
  /** Allow rules that a person granted. They answer for that person, so they also settle an ask rule. */
  grants: readonly RuleEntry[];
  /** The variables that carry a job's item, which its commands may expand freely. */
  itemVariables?: readonly string[];
  /** From `surveyGit`: the files that each git command would show. One that is missing may show any. */
  gitFiles?: ReadonlyMap<Part, readonly string[]>;
  hook?: HookOpinion;
}

export interface Decision {
  behavior: Behavior;
  /** One sentence that names the rule, its file and the sub-command or path that decided. */
  reason: string;
  by:
    | 'rule'
    | 'hook'
    | 'tool'
    | 'protection'
    | 'mode'
    | 'grant'
    | 'default'
    | 'classifier'
    | 'person'
    | 'policy';
  rule?: RuleEntry;
  /** With `ask`: auto mode's classifier may answer in place of a person. */
  classifiable?: boolean;
  /** With `ask`: only a person's decision on this very call will do; no grant or PermissionRequest hook can. */
  needsPerson?: boolean;
  /** With `ask`: an approval also lets commands run on this host, which cannot guard them. */
  unguarded?: boolean;
  /** With `ask`: all of these must be met. */
  policies?: MatchedPolicy[];
}
