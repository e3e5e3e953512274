// What a request came to. A person may have approved another input than the one that was asked about.
import { capped } from '../text/clip.js';
import { fromJson } from './json.js';
import type { ApprovalRequest, ApprovalsTable, Verdict } from './tables/approvals.js';

type Stored = Pick<ApprovalsTable, 'status' | 'verdict' | 'tally' | 'request'>;
type HistoryColumns = Pick<ApprovalsTable, 'decidedAt' | 'tool' | 'people' | 'editedBy'>;

/** The verdict, if it put another input in the request's place. An approval under a policy only repeats the request's. */
function editOf({ status, verdict, tally }: Stored): Verdict | undefined {
  const given =
    status === 'edited' || (status === 'approved' && tally === null) ? fromJson(verdict) : undefined;
  return given?.input === undefined ? undefined : given;
}

/** `original` is present if the decision changed the input. */
export function asDecided(approval: Stored): { request: ApprovalRequest; original?: ApprovalRequest } {
  const asked = fromJson(approval.request);
  const edit = editOf(approval);
  if (!edit) return { request: asked };
  const { input, summary = capped(JSON.stringify(input), 200) } = edit;
  // These were worked out from the old input.
  const { preview: _preview, destructive: _destructive, ...kept } = asked;
  return { request: { ...kept, input, summary }, original: asked };
}

export function historyColumns(approval: Stored, { by, at, voter }: Verdict): HistoryColumns {
  const tally = fromJson(approval.tally);
  const editedBy = editOf(approval)?.by ?? tally?.edit?.by;
  const names = [by, voter?.name, editedBy, ...(tally?.policies.flatMap((it) => it.approvedBy) ?? [])];
  return {
    decidedAt: at,
    tool: fromJson(approval.request).tool,
    people: `\n${[...new Set(names.filter(Boolean))].join('\n')}\n`,
    editedBy: editedBy ?? null,
  };
}
