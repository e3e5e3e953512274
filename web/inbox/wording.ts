import type { ApprovalView, DecisionRequest, DecisionView } from '../../src/client/index.js';
import { formatCount, plural } from '../ui/format.js';

export interface Verdict {
  status: ApprovalView['status'];
  by?: string;
  reason?: string;
}

export function titleOf({ kind, tool }: Pick<ApprovalView, 'kind' | 'tool'>): string {
  return { permission: tool, question: 'Question', plan: 'Plan' }[kind];
}

/** For a row that is cut off at the right: of a long path, the end says the most. */
export function briefOf({ tool, summary }: Pick<ApprovalView, 'tool' | 'summary'>): string {
  const folders = summary.startsWith(`${tool} /`) ? summary.split('/') : [];
  return folders.length > 4 ? ['…', ...folders.slice(-3)].join('/') : summary;
}

export function describeVerdict({ status, by, reason }: Verdict): string {
  const what = {
    pending: 'This is waiting',
    approved: `Already approved by ${by}`,
    denied: `Already denied by ${by}`,
    granted: `Already allowed by a rule that ${by} granted`,
    expired: 'This expired before anyone decided',
    withdrawn: 'This was withdrawn',
  }[status];
  return reason ? `${what}: ${reason}` : `${what}.`;
}

export function describeOutcome(
  { behavior, answers }: DecisionRequest,
  { decided, released, granted, savedTo }: DecisionView,
): string {
  const verb = behavior === 'deny' ? 'Denied' : answers ? 'Answered' : 'Approved';
  return [
    `${verb} ${plural(decided.length, 'request')}.`,
    granted.length > 0 && `Granted ${granted.join(', ')}.`,
    released.length > 0 && `That released ${formatCount(released.length)} more.`,
    savedTo && `Saved to ${savedTo}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
