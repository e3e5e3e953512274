import type { SomeKeys } from '../../contract/job-rebuild.js';
import type { SyncResult } from '../../contract/job-sync.js';
import { countOf, formatCount } from '../../text/count.js';
import { nameKeys } from '../rebuild/describe.js';
import type { SyncScope } from './progress.js';

export function describeSync({ job, worktree }: SyncScope, result: SyncResult, fault?: string): string {
  const { base, moved, before, kept, commits, waiting } = result;
  const { branch } = worktree.repo;
  const at = `${base.name} (${base.to.slice(0, 12)})`;
  const lists: [string, SomeKeys][] = [
    ['Redone', result.redone],
    ['Now without a change', result.unchanged],
    ['Merged', result.merged],
    ['New', result.new],
    ['Gone', result.gone],
    ['Failed', result.failed],
  ];
  return [
    moved
      ? `Moved ${branch} onto ${at}.`
      : `${result.isIdle ? 'Nothing to do: ' : ''}${branch} is already on ${at}.`,
    kept.count > 0 && `Kept: ${countOf(kept.count, 'item')}`,
    commits.kept > 0 && `Kept: ${countOf(commits.kept, 'commit')} that people added`,
    ...lists.map(
      ([what, some]) => some.count > 0 && `${what} (${formatCount(some.count)}): ${nameKeys(some)}`,
    ),
    waiting > 0 &&
      `${countOf(waiting, 'new item')} ${waiting === 1 ? 'has' : 'have'} yet to run. To see why: holdfast job status ${job.id}`,
    ...commits.dropped.map((what) => `Left out: the commit ${what}`),
    fault && `No new items were added. ${fault}`,
    ...result.notices,
    before && `The old branch is at ${before}`,
    result.isAllMerged && `Everything is merged into ${base.name}.`,
  ]
    .filter(Boolean)
    .join('\n');
}
