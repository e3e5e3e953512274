// Where a job is published: the remote, its forge and the target branch.
import { isPath } from '../../config/remote-url.js';
import { InputError } from '../../errors/input-error.js';
import type { ForgeAddress } from '../../forges/forge.js';
import { locateForge } from '../../forges/locate.js';
import { isAncestor } from '../../git/refs.js';
import { git } from '../../git/run.js';
import { fromJson } from '../../store/json.js';
import type { Part } from '../../store/parts.js';
import { countOf } from '../../text/count.js';
import type { Destination } from './progress.js';
import type { Publisher } from './publisher.js';
import { fetchHeads, listHeads, resolveRemote, type Remote } from './remote.js';

export interface Reached {
  destination: Destination;
  remote: Remote;
  targetHead: string;
  /** The remote's branches that may be parts'. */
  heads: Map<string, string>;
}

/** `standing` is any part that is pushed and has not ended. @throws {InputError} */
export async function reach(
  publisher: Publisher,
  base: string,
  standing: Part | undefined,
): Promise<Reached> {
  const { scope, options, place } = publisher;
  const before = standing && { url: fromJson(standing.remote), target: fromJson(standing.target) };
  const url = await resolveRemote(
    scope.worktree.repo,
    options.remote ?? before?.url ?? scope.spec.remote ?? 'origin',
  );
  if (before && (before.url !== url || before.target !== (options.target ?? before.target)))
    throw new InputError(
      `The job has open parts for ${before.target} at ${before.url}. It can be published elsewhere once they are merged or closed.`,
    );
  const forge = await findForge(publisher, url);
  const remote = await publisher.remoteAt({ url, forge });
  const { defaultBranch, heads } = await listHeads(remote, ['*']);
  const followed = (fromJson(scope.job.place).git?.follows ?? scope.spec.base).replace(
    /^(refs\/heads\/|refs\/remotes\/[^/]+\/|origin\/)/,
    '',
  );
  const target = options.target ?? before?.target ?? (heads.has(followed) ? followed : defaultBranch);
  const targetHead = heads.get(target ?? '');
  if (target === undefined || targetHead === undefined)
    throw new InputError(
      `${url} has no ${target === undefined ? 'default branch' : `branch ${target}`}. Push one, or name another with --target.`,
    );
  await fetchHeads(remote, [[target, targetHead]]);
  if (await isAncestor(place, base, targetHead))
    return { destination: { url, target, forge }, remote, targetHead, heads };
  const count = Number(await git(place, ['rev-list', '--count', base, `^${targetHead}`, '--']));
  throw new InputError(
    `The job's base, ${base.slice(0, 12)}, has ${countOf(count, 'commit')} that ${target} at ${url} lacks, and every part would publish that work. Push it there first, or name a branch that has it with --target.`,
  );
}

async function findForge({ options, forgeEnv }: Publisher, url: string): Promise<ForgeAddress | undefined> {
  const { forge: kind, forgeUrl: site } = options;
  if (options.with !== undefined || kind === 'none') return undefined;
  if (kind === undefined && (isPath(url) || url.startsWith('file:'))) return undefined;
  return locateForge(url, { kind, site }, forgeEnv);
}
