import type { ApprovalView, HoldfastClient } from '../../src/client/index.js';

const LISTED = 50;

/** A group as it was when the person opened it. No decision reaches a request that came later. */
export interface Snapshot {
  group: string;
  /** The oldest, and never none: if nothing waits, the last that did. */
  listed: ApprovalView[];
  through: string;
  /** How many waited, listed or not. */
  count: number;
}

export async function takeSnapshot(client: HoldfastClient, group: string): Promise<Snapshot> {
  const { approvals, next } = await client.approvals.page({ group, limit: LISTED });
  const last = approvals.at(-1);
  if (last && next === undefined)
    return { group, listed: approvals, through: last.id, count: approvals.length };
  const { through, count } = await client.approvals.group(group);
  return { group, listed: last ? approvals : [await client.approvals.get(through)], through, count };
}
