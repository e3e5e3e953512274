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
  /** Which of `listed` is opened. */
  first: number;
}

/** `wanted` is shown even if it has ended, so that nobody who follows a link to it takes another for it. */
export async function takeSnapshot(
  client: HoldfastClient,
  group: string,
  wanted?: string,
): Promise<Snapshot> {
  const oldest = await listOldest(client, group);
  const first = oldest.listed.findIndex(({ id }) => id === wanted);
  if (wanted === undefined || first !== -1) return { ...oldest, first: Math.max(0, first) };
  const request = await client.approvals.get(wanted);
  if (request.group !== group) return { ...oldest, first: 0 };
  return { ...oldest, listed: [...oldest.listed, request], first: oldest.listed.length };
}

async function listOldest(client: HoldfastClient, group: string): Promise<Omit<Snapshot, 'first'>> {
  const { approvals, next } = await client.approvals.page({ group, limit: LISTED });
  const last = approvals.at(-1);
  if (last && next === undefined)
    return { group, listed: approvals, through: last.id, count: approvals.length };
  const { through, count } = await client.approvals.group(group);
  return { group, listed: last ? approvals : [await client.approvals.get(through)], through, count };
}
