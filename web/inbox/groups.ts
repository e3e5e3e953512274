import type { HoldfastEvent } from '../../src/client/index.js';
import type { ApprovalGroupsPage } from '../../src/contract/approvals.js';
import { useResource, type Resource } from '../data/resource.js';

export function changesInbox({ type }: HoldfastEvent): boolean {
  return type.startsWith('approval.');
}

/** The oldest groups, kept current. A greater limit takes effect at the next load. */
export function useGroups(limit: number): Resource<ApprovalGroupsPage> {
  return useResource((client) => client.approvals.groups({ limit }), [], { refreshOn: changesInbox });
}
