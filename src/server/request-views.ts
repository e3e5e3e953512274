// Requests with what their own rows do not say: whether a file has changed under one, and what became of its call.
import { findOutdated, outdatedIn } from '../approvals/outdated.js';
import type { ApprovalView } from '../contract/approvals.js';
import type { Service } from '../runtime/service.js';
import type { Approval } from '../store/approvals.js';
import type { Call } from '../store/calls.js';
import { endsOfCalls, talliesOfCalls } from '../store/decisions.js';
import { fromJson } from '../store/json.js';
import { viewApproval } from './views.js';

type CallEnd = Pick<Call, 'permit' | 'startedAt' | 'result'>;

export async function viewRequests(service: Service, approvals: Approval[]): Promise<ApprovalView[]> {
  const { db } = service.store;
  const changedFiles = await findOutdated(
    service,
    approvals.filter(({ status }) => status === 'pending'),
  );
  const keys = approvals.filter(({ status }) => status !== 'pending').map(({ callKey }) => callKey);
  const [ends, tallies] =
    keys.length === 0 ? [[], []] : [await endsOfCalls(db, keys), await talliesOfCalls(db, keys)];
  const calls = new Map(ends.map((call) => [call.key, call] as const));
  const successors = new Map(tallies.map(({ id, tally }) => [fromJson(tally)?.replaces, id] as const));
  return approvals.map((approval): ApprovalView => {
    const view = viewApproval(approval);
    if (approval.status === 'pending') return { ...view, outdated: changedFiles.get(approval.id) };
    const replacedBy = successors.get(approval.id);
    if (replacedBy) return { ...view, outcome: 'asked_again', replacedBy };
    const call = calls.get(approval.callKey);
    return call ? { ...view, ...viewEnd(approval, call) } : view;
  });
}

function viewEnd(
  { status, request }: Approval,
  call: CallEnd,
): Pick<ApprovalView, 'outcome' | 'errorKind' | 'outdated'> {
  const result = fromJson(call.result);
  const hasBegun = call.permit !== null && call.startedAt !== null;
  if (!result) {
    const isRefused = status === 'denied' || status === 'expired';
    return { outcome: hasBegun ? 'running' : isRefused ? 'not_run' : 'waiting' };
  }
  const { errorKind } = result;
  if (!errorKind) return { outcome: 'succeeded' };
  return {
    outcome: hasBegun ? 'failed' : 'not_run',
    errorKind,
    outdated: outdatedIn(fromJson(request), result),
  };
}
