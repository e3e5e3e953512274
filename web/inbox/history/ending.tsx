import type { VNode } from 'preact';
import type { ApprovalView, HoldfastEvent } from '../../../src/client/index.js';
import { nameEnding } from '../../../src/text/decision-wording.js';
import { Badge, type Tone } from '../../ui/badge.js';

const TONES: Record<ApprovalView['status'], Tone> = {
  pending: 'warning',
  approved: 'success',
  granted: 'success',
  edited: 'accent',
  denied: 'danger',
  expired: 'neutral',
  withdrawn: 'neutral',
};

export function EndingBadge({ request }: { request: ApprovalView }): VNode {
  const { status, outdated, editedBy } = request;
  const tone = TONES[status === 'approved' && editedBy ? 'edited' : status];
  return <Badge tone={outdated === undefined ? tone : 'warning'}>{nameEnding(request)}</Badge>;
}

/** Whether the event may tell what became of this request's call. */
export function movesCall({ turn, outcome }: ApprovalView, event: HoldfastEvent): boolean {
  const isOpen = outcome === 'waiting' || outcome === 'running';
  return isOpen && event.turn === turn && (event.type === 'call.started' || event.type === 'call.finished');
}
