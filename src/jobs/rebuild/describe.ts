import type { RebuildSummary, SomeKeys } from '../../contract/job-rebuild.js';
import { capped, oneLine } from '../../text/clip.js';
import { countOf, formatCount } from '../../text/count.js';

const MOST_NAMED = 10;

/** A sentence for each thing that happened. */
export function describeRebuild(summary: RebuildSummary): string[] {
  const { before, kept, commits } = summary;
  const lists: [string, SomeKeys][] = [
    ['Reverted', summary.reverted],
    ['Taken off the branch, to be run again', summary.takenBack],
    ['Already in the base', summary.merged],
    ['Redone', summary.redone],
    ['Run again, and without a change', summary.unchanged],
    ['The redo failed, and the old change stays', summary.restored],
    ['The redo failed, and no change is on the branch', summary.failed],
  ];
  return [
    ...lists.flatMap(([what, some]) => (some.count > 0 ? `${what}: ${nameKeys(some)}` : [])),
    ...(kept.count > 0 ? [`Moved without being run again: ${countOf(kept.count, 'item')}`] : []),
    ...(commits.kept > 0 ? [`Kept: ${countOf(commits.kept, 'commit')} that people added`] : []),
    ...commits.dropped.map((what) => `Left out: the commit ${what}`),
    before ? `The old branch is at ${before}` : 'The branch did not change.',
  ];
}

export function nameKeys({ count, keys }: SomeKeys): string {
  const named = keys.slice(0, MOST_NAMED).map((key) => capped(oneLine(key), 200));
  return named.join(', ') + (count > named.length ? `, and ${formatCount(count - named.length)} more` : '');
}
