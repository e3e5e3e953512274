import type {
  ApprovalGroupsPage,
  ApprovalGroupView,
  ApprovalView,
  DecisionRequest,
  DecisionView,
  GrantView,
  HistoryPage,
  HistoryQuery,
} from '../contract/approvals.js';
import type { Metadata } from '../contract/metadata.js';
import { pathTo, type Transport } from './transport.js';

export class Approvals {
  constructor(private readonly transport: Transport) {}

  /** The requests that wait for a person, oldest first. */
  list(filter: { session?: string; group?: string; metadata?: Metadata } = {}): Promise<ApprovalView[]> {
    return this.transport.list('/v1/approvals', 'approvals', filter);
  }

  /** One page of them. */
  page(
    query: { session?: string; group?: string; metadata?: Metadata; limit?: number; after?: string } = {},
  ): Promise<{ approvals: ApprovalView[]; next?: string }> {
    return this.transport.json('GET', '/v1/approvals', { query });
  }

  /** One page of the groups that wait, with their counts. */
  groups(query: { limit?: number; after?: string } = {}): Promise<ApprovalGroupsPage> {
    return this.transport.json('GET', '/v1/approval-groups', { query });
  }

  /** How many requests a decision on this group would reach. */
  group(id: string, query: { through?: string } = {}): Promise<ApprovalGroupView> {
    return this.transport.json('GET', pathTo('approval-groups', id), { query });
  }

  /** One page of the requests that no longer wait, the latest decided first. */
  history(query: HistoryQuery = {}): Promise<HistoryPage> {
    return this.transport.json('GET', '/v1/decisions', { query });
  }

  get(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<ApprovalView> {
    return this.transport.json('GET', pathTo('approvals', id), { signal });
  }

  /**
   * Decides a request or a group.
   * @throws {HoldfastError} `not_found`, or `conflict` if someone was first.
   */
  decide(
    id: string,
    decision: DecisionRequest,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<DecisionView> {
    return this.transport.json('POST', pathTo('approvals', id, 'decision'), { body: decision, signal });
  }
}

export class Grants {
  constructor(private readonly transport: Transport) {}

  list(filter: { session?: string } = {}): Promise<GrantView[]> {
    return this.transport.list('/v1/grants', 'grants', filter);
  }

  /** `id` is a grant's, or a `batch`. Of a batch, one grant is returned. */
  revoke(id: string, by?: string): Promise<GrantView> {
    return this.transport.json('DELETE', pathTo('grants', id), { query: { by } });
  }
}
