// How a request stands, in the words that Slack's messages and a link's page share.
import type { ApprovalSettled, PolicyNews } from '../store/tables/webhooks.js';

export const DESTRUCTIVE = 'It may delete or overwrite something for good.';

/** Such as "finance: 1 of 2 approved (approver-1)". */
export function describePolicy({ from, escalatedTo, quorum, approvedBy }: PolicyNews): string {
  const groups = escalatedTo === undefined ? from : `${from} or ${escalatedTo}`;
  const names = approvedBy.length > 0 ? ` (${approvedBy.join(', ')})` : '';
  return `${groups}: ${approvedBy.length} of ${quorum} approved${names}`;
}

export function describeEnding({ status, decision: { by, reason }, policies = [] }: ApprovalSettled): string {
  const approvers = [...new Set(policies.flatMap(({ approvedBy }) => approvedBy))];
  const words: Record<string, string> = {
    approved: `Approved by ${approvers.join(', ') || by}`,
    denied: `Denied by ${by}`,
    granted: `Allowed by a rule that ${by} granted`,
    edited: `Edited by ${by}`,
    expired: 'Expired',
    withdrawn: 'Withdrawn',
  };
  return `${words[status] ?? status}${reason ? `: ${reason}` : '.'}`;
}

/** To the minute. A reader's own zone is not known here. */
export function describeTime(iso: string): string {
  return `${iso.slice(0, 16).replace('T', ' ')} UTC`;
}
