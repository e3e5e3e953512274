// What a hook's valid JSON means for each event.
import type { HookEntry } from '../config/settings.js';
import type { HookOutcome } from './contract.js';
import { labelOf } from './describe.js';
import type { HookOutput, RequestDecision } from './output.js';
import { readPermissionUpdates } from './permission-updates.js';

export type Effects = Partial<HookOutcome>;

const DID = {
  allow: 'allowed this call',
  deny: 'denied this call',
  ask: 'asks for approval',
  defer: 'deferred this call',
};

export function effectsOf(hook: HookEntry, output: HookOutput): Effects {
  const effects = eventEffects(hook, output);
  const context = output.hookSpecificOutput?.additionalContext;
  if (context) effects.context = [context];
  if (output.systemMessage) effects.notices = [output.systemMessage, ...(effects.notices ?? [])];
  if (output.decision === 'block') effects.block = output.reason || `${labelOf(hook)} blocked this.`;
  if (output.continue === false) effects.stop = output.stopReason || `${labelOf(hook)} ended the turn.`;
  return effects;
}

function eventEffects(hook: HookEntry, output: HookOutput): Effects {
  const specific = output.hookSpecificOutput;
  switch (hook.event) {
    case 'PreToolUse': {
      const behavior = specific?.permissionDecision ?? (output.decision === 'approve' ? 'allow' : undefined);
      const reason = specific?.permissionDecisionReason || output.reason;
      return {
        opinion: behavior && { behavior, reason: reason || `${labelOf(hook)} ${DID[behavior]}.` },
        updatedInput: specific?.updatedInput ?? undefined,
      };
    }
    case 'PermissionRequest':
      return specific?.decision ? requestEffects(hook, specific.decision) : {};
    case 'PostToolUse':
      return {
        updatedOutput: specific?.updatedToolOutput ?? undefined,
        updatedMcpOutput: specific?.updatedMCPToolOutput ?? undefined,
      };
    case 'PermissionDenied':
      return { retry: specific?.retry || undefined };
    default:
      return {};
  }
}

function requestEffects(hook: HookEntry, decision: RequestDecision): Effects {
  const plainly = `${labelOf(hook)} ${DID[decision.behavior]}.`;
  if (decision.behavior === 'deny') {
    const reason = decision.message || plainly;
    return { opinion: { behavior: 'deny', reason }, stop: decision.interrupt ? reason : undefined };
  }
  const { rules, problems } = readPermissionUpdates(decision.updatedPermissions ?? []);
  return {
    opinion: { behavior: 'allow', reason: plainly },
    updatedInput: decision.updatedInput ?? undefined,
    addRules: rules,
    notices: problems.map(
      (problem) => `${labelOf(hook)} gave a permission update that is ignored: ${problem}.`,
    ),
  };
}
