// How the terminal and the console both present grants.
import { plural } from './clip.js';

export interface Gathered<Grant> {
  /** What revokes them all. */
  id: string;
  grants: [Grant, ...Grant[]];
}

/** What one decision granted to many sessions is one entry. */
export function gatherGrants<Grant extends { id: string; batch?: string }>(
  listed: Grant[],
): Gathered<Grant>[] {
  const batches = new Map<string, Gathered<Grant>['grants']>();
  for (const grant of listed) {
    const key = grant.batch ?? grant.id;
    if (!batches.get(key)?.push(grant)) batches.set(key, [grant]);
  }
  return [...batches].map(([batch, grants]) => ({ id: grants.length > 1 ? batch : grants[0].id, grants }));
}

/** For the answer to a dry run. */
export function describeReach({ decided, released }: { decided: string[]; released: string[] }): string {
  const parts =
    released.length > 0
      ? `: ${decided.length} that you approve, and ${released.length} more that the rule covers`
      : '';
  return `${plural(decided.length + released.length, 'waiting call')} would run now${parts}. Later calls that it covers run without asking.`;
}
