// Refuses what the worker would refuse, while the person can still try again.
import { fillForm } from '../catalog/mcp/form.js';
import { quorumOf } from '../config/approval-policy.js';
import { checkMode, parseMode } from '../config/mode.js';
import { InputError } from '../errors/input-error.js';
import { prepareCall } from '../pipeline/prepare.js';
import { requestOf, type CallScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import type { Approval } from '../store/approvals.js';
import { fromJson } from '../store/json.js';
import type { PolicyCount } from '../store/tables/approvals.js';
import { findTool } from '../tools/offered.js';
import { summarize } from '../tools/prepared.js';
import { denialOnHost, hasPolicyOnHost } from './host-requests.js';

/** What a person may add to an approval. */
export interface Allowance {
  input?: unknown;
  answers?: Record<string, string>;
  /** For a plan: the mode to go on in. */
  mode?: string;
}

export interface Checked {
  /** For the tool. */
  answers?: Record<string, string>;
  /** What the person should know. */
  notices: string[];
  /** One line about the changed input. */
  summary?: string;
  /** The input is changed, and a policy may ask about it. */
  mayNeedPolicy?: boolean;
  /** The settings have gained a policy since the request opened, so its approval will not release the call. */
  isAskedAgain?: boolean;
}

export async function checkAllowance(
  service: Service,
  scope: CallScope,
  { approval, isGroup }: { approval: Approval; isGroup: boolean },
  allowance: Allowance,
): Promise<Checked> {
  const request = fromJson(approval.request);
  const { input } = allowance;
  if (allowance.answers && request.kind !== 'question')
    throw new InputError(`${approval.id} asks no question; approve or deny it.`);
  if (allowance.mode !== undefined && request.kind !== 'plan')
    throw new InputError(`${approval.id} is not a plan, so it cannot change the mode.`);
  if (input !== undefined && isGroup)
    throw new InputError('A changed input is for one request, not for a group.');
  if (input !== undefined && request.kind === 'question')
    throw new InputError('A question cannot be changed. Answer it in your own words, or deny it.');
  const answers =
    allowance.mode === undefined ? allowance.answers : { mode: usableMode(allowance.mode, scope) };

  // A call that already runs asks only on behalf of its MCP server.
  if (scope.call.permit !== null && approval.status === 'pending') {
    if (input !== undefined) throw new InputError('The call is running, so its input cannot be changed.');
    fillForm((request.input as { form?: unknown } | null)?.form, answers ?? {});
    return { answers, notices: [] };
  }
  const tool = findTool(scope.tools, request.tool);
  // Only the worker has a custom tool. It checks a changed input, and deny rules, in any case.
  if (!tool || (tool.isStandIn && input !== undefined))
    return { answers, notices: [], mayNeedPolicy: input !== undefined };
  const unanswered = tool.checkAnswers?.(request.input, answers ?? {});
  if (unanswered) throw new InputError(unanswered);
  const prepared = input === undefined ? undefined : await prepareCall(requestOf(scope.call, input), scope);
  if (prepared?.refusal) throw new InputError(prepared.refusal.content);
  const judged = { tool: tool.name, input: (prepared ?? request).input };
  const [denial, hasPolicy] = await Promise.all([
    denialOnHost(service, scope, judged),
    (prepared && approval.tally !== null) ||
      hasPolicyOnHost(service, scope, { ...judged, met: asIfMet(approval) }),
  ]);
  if (prepared && denial) throw new InputError(`The changed input is denied. ${denial}`);
  if (prepared)
    return { answers, notices: [], summary: summarize(prepared), mayNeedPolicy: hasPolicy !== false };
  if (denial) return { answers, notices: [`${approval.id} will be denied all the same. ${denial}`] };
  if (!hasPolicy) return { answers, notices: [] };
  const notice = `A policy was added while ${approval.id} waited, so a new request follows it.`;
  return { answers, notices: [notice], isAskedAgain: true };
}

/** The request's own policies, as they will stand when it is approved. */
function asIfMet({ tally }: Approval): PolicyCount[] | undefined {
  return fromJson(tally)?.policies.map((policy) => ({
    ...policy,
    approvedBy: Array.from({ length: quorumOf(policy) }, () => 'someone'),
  }));
}

function usableMode(text: string, { settings }: CallScope): string {
  const mode = parseMode(text);
  checkMode(mode, settings);
  return mode;
}
