import type { ApprovalView, DecisionRequest, DecisionView } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';

export interface Verdict {
  status: ApprovalView['status'];
  by?: string;
  reason?: string;
}

export function titleOf({ kind, tool }: Pick<ApprovalView, 'kind' | 'tool'>): string {
  return { permission: tool, question: 'Question', plan: 'Plan' }[kind];
}

export function describeVerdict({ status, by, reason }: Verdict, kind: ApprovalView['kind']): string {
  const what = {
    pending: 'This is waiting',
    approved: `Already ${kind === 'question' ? 'answered' : 'approved'} by ${by}`,
    denied: `Already denied by ${by}`,
    granted: `Already allowed by a rule that ${by} granted`,
    edited: `Already edited by ${by}`,
    expired: 'This expired before it was approved',
    withdrawn: 'This was withdrawn',
  }[status];
  return reason ? `${what}: ${reason}` : `${what}.`;
}

function describeWaiting(waiting: DecisionView['waiting']): string | undefined {
  const [only, ...others] = waiting;
  if (!only) return undefined;
  if (others.length > 0) return `${countOf(waiting.length, 'request')} still wait for others.`;
  return `Not approved yet. Still needed: ${only.stillNeeded}.`;
}

export function describeOutcome(
  { behavior, answers }: DecisionRequest,
  { decided, outdated = [], waiting, released, granted, savedTo }: DecisionView,
): string {
  const verb = behavior === 'deny' ? 'Denied' : answers ? 'Answered' : 'Approved';
  const count = decided.length - outdated.length;
  return [
    count > 0 && `${verb} ${countOf(count, 'request')}.`,
    describeWaiting(waiting),
    granted.length > 0 && `Granted ${granted.join(', ')}.`,
    released.length > 0 && `That released ${formatCount(released.length)} more.`,
    savedTo && `Saved to ${savedTo}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
