// What a hook reads on stdin. The names are Claude Code's, so that existing scripts work unchanged.
import type { Mode } from '../config/settings.js';

export interface CommonHookInput {
  session_id: string;
  transcript_path: string;
  /** Also where a command hook runs. */
  cwd: string;
  permission_mode: Mode;
  /** Inside a sub-agent. */
  agent_id?: string;
  agent_type?: string;
}

interface ToolFields {
  tool_name: string;
  /** Normalised: `file_path` is absolute. */
  tool_input: unknown;
}

interface CallFields extends ToolFields {
  tool_use_id: string;
}

interface StopFields {
  /** True if the model is already going on because a hook blocked its stop. */
  stop_hook_active: boolean;
  last_assistant_message: string;
}

/** A hook may hand one of these back in `updatedPermissions`. */
export interface PermissionSuggestion {
  type: 'addRules';
  rules: { toolName: string; ruleContent?: string }[];
  behavior: 'allow';
  destination: 'session' | 'localSettings';
}

export type HookEventFields =
  | ({ hook_event_name: 'PreToolUse' } & CallFields)
  | ({ hook_event_name: 'PermissionRequest'; permission_suggestions: PermissionSuggestion[] } & ToolFields)
  | ({ hook_event_name: 'PostToolUse'; tool_response: unknown; duration_ms: number } & CallFields)
  | ({
      hook_event_name: 'PostToolUseFailure';
      error: string;
      is_interrupt: boolean;
      duration_ms: number;
    } & CallFields)
  | ({ hook_event_name: 'PermissionDenied'; reason: string } & CallFields)
  | { hook_event_name: 'PostToolBatch'; tool_calls: (CallFields & { tool_response?: unknown })[] }
  | { hook_event_name: 'UserPromptSubmit'; prompt: string }
  | { hook_event_name: 'SessionStart'; source: 'startup' | 'resume' | 'clear' | 'compact' }
  | ({ hook_event_name: 'Stop' } & StopFields)
  | ({ hook_event_name: 'SubagentStop' } & StopFields);

export type HookInput = CommonHookInput & HookEventFields;
