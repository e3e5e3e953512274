import { run } from '../../git/run.js';
import { defineHostRequest } from '../../hosts/requests.js';
import { getJob } from '../../store/jobs.js';
import { cutDiff, MOST_DIFF_BYTES } from '../git/diff.js';
import { jobPlace, type JobRepo } from '../git/repository.js';
import { repoOf } from '../repo.js';
import { withRepo } from '../repos/clone.js';
import { MOST_COMPARED_BYTES } from './edits.js';

/** Prints each commit's hash on a line, and then its diff. No line of a diff is a bare hash. */
const DIFFS =
  'git diff-tree --stdin --always --patch --unified=0 --root --find-renames --no-color --no-ext-diff --no-textconv';

/**
 * The diffs of many commits, from one process. If they are too much for one answer, it has those of the first few, and
 * always of one. A commit that the repository has lost gets an empty diff.
 */
export async function diffsOf(
  { root, env }: Pick<JobRepo, 'root' | 'env'>,
  commits: string[],
): Promise<[string, string][]> {
  const input = commits.map((commit) => `${commit}\n`).join('');
  const output = await run(jobPlace(root, env), DIFFS, [], { input, maxBytes: MOST_DIFF_BYTES });
  const [, ...parts] = output.toString().split(/(?<=^|\n)([0-9a-f]{40}|[0-9a-f]{64})\n/);
  const diffs: [string, string][] = [];
  for (let at = 0; at < parts.length; at += 2)
    diffs.push([parts[at] ?? '', cutDiff(parts[at + 1] ?? '', MOST_COMPARED_BYTES)]);
  if (output.length > MOST_DIFF_BYTES) {
    // The last one is not whole. That matters only if it might still be small enough to compare.
    return Buffer.byteLength(parts.at(-1) ?? '') > MOST_COMPARED_BYTES ? diffs : diffs.slice(0, -1);
  }
  const found = new Map(diffs);
  return commits.map((commit) => [commit, found.get(commit) ?? '']);
}

export const showCommitDiffs = defineHostRequest(
  'showCommitDiffs',
  async (service, { job, commits }: { job: string; commits: string[] }): Promise<[string, string][]> => {
    const owner = await getJob(service.store.db, job);
    return withRepo(service, owner, async () => {
      const repo = await repoOf(service, owner);
      return repo ? diffsOf(repo, commits) : [];
    });
  },
);
