import type { HoldfastClient, JobView } from '../../client/index.js';
import { oneLine } from '../../text/clip.js';
import { countOf } from '../../text/count.js';

const MOST_SHOWN = 3;

export async function describeBlocked(client: HoldfastClient, { job, counts }: JobView): Promise<string[]> {
  if (!counts.blocked) return [];
  const items = await client.jobs.items(job, { status: 'blocked', limit: MOST_SHOWN });
  return [
    `${countOf(counts.blocked, 'item')} blocked:`,
    ...items.map(({ key, blockedBy = '' }) => `  ${oneLine(key)} needs ${oneLine(blockedBy)}`),
    ...(counts.blocked > items.length ? ['  …'] : []),
  ];
}
