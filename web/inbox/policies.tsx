import type { VNode } from 'preact';
import type { ApprovalView } from '../../src/client/index.js';
import type { Me } from '../data/identity.js';
import { useResource } from '../data/resource.js';
import { Badge } from '../ui/badge.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';

type Policy = NonNullable<ApprovalView['policies']>[number];

/** While it waits, only its approvals and the age of its diff are kept current: what it asks must not change under a reader. */
export function useStanding(request: ApprovalView): ApprovalView {
  const { value } = useResource((client) => client.approvals.get(request.id), [request.id], {
    refreshOn: (event) => 'approval' in event && event.approval === request.id,
  });
  if (value?.status !== 'pending') return value ?? request;
  return { ...request, policies: value.policies, stillNeeded: value.stillNeeded, outdated: value.outdated };
}

/** Undefined if the person's approval would count, as far as the browser can tell. The service has the last word. */
export function whyNotCounted(
  { policies, stillNeeded }: ApprovalView,
  { name, groups = [] }: Me,
): string | undefined {
  if (!policies || !stillNeeded) return undefined;
  const open = policies.filter((policy) => policy.needed > 0 && !policy.approvedBy.includes(name));
  if (open.some((policy) => groupsOf(policy).some((group) => groups.includes(group)))) return undefined;
  return policies.some(({ approvedBy }) => approvedBy.includes(name))
    ? `You have approved this. It waits for ${stillNeeded}.`
    : `It waits for ${stillNeeded}, so your approval would not count.`;
}

function groupsOf({ from, escalatedTo }: Policy): string[] {
  return escalatedTo === undefined ? [from] : [from, escalatedTo];
}

export function Policies({ request: { policies, status } }: { request: ApprovalView }): VNode | null {
  if (!policies) return null;
  return (
    <ul class="policies plain-list" aria-label="Approvals">
      {policies.map((policy, at) => (
        <Row key={at} policy={policy} isWaiting={status === 'pending'} />
      ))}
    </ul>
  );
}

function Row({ policy, isWaiting }: { policy: Policy; isWaiting: boolean }): VNode {
  const { quorum, needed, approvedBy, escalatedTo, escalatesAt } = policy;
  return (
    <li class="row">
      <strong>
        <Text value={groupsOf(policy).join(' or ')} />
      </strong>
      <Badge tone={needed === 0 ? 'success' : 'warning'}>
        {quorum - needed} of {quorum}
      </Badge>
      {approvedBy.length > 0 && <Text value={`Approved by ${approvedBy.join(', ')}.`} />}
      {needed > 0 && isWaiting && <span>Needs {needed} more.</span>}
      {needed > 0 && escalatedTo !== undefined && <span class="muted">Escalated.</span>}
      {needed > 0 && escalatedTo === undefined && escalatesAt && (
        <span class="muted">
          Escalates <Time at={escalatesAt} />.
        </span>
      )}
    </li>
  );
}
