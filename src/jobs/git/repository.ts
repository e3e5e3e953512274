import { dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import { realPath } from '../../config/project.js';
import { GitError } from '../../git/git.js';
import { git, placeAt, withEnv, type Place } from './run.js';

export interface JobRepo {
  job: string;
  /** The top of the user's checkout, or a bare repository. */
  root: string;
  branch: string;
  /** The submitter's environment. */
  env: Record<string, string>;
}

export interface Repository extends Place {
  /** The `.git` folder that all the worktrees share. */
  common: string;
}

/** The first with `merge-tree --write-tree`. */
const MINIMUM = { major: 2, minor: 38 };

const commonFolders = new LRUCache<string, string>({ max: 100, ttl: 60_000 });

export async function locate({ job, root, env }: JobRepo): Promise<Repository> {
  const place = placeAt(root, env);
  const key = `${job}\0${root}`;
  let common = commonFolders.get(key);
  if (common === undefined) {
    // If the root has lost its `.git`, git would go on to a repository around it.
    const atRoot = withEnv(place, { GIT_CEILING_DIRECTORIES: dirname(root) });
    common = realPath(await git(atRoot, ['rev-parse', '--path-format=absolute', '--git-common-dir']));
    commonFolders.set(key, common);
  }
  return { ...place, common };
}

export async function requireVersion(place: Place): Promise<void> {
  const version = await git(place, ['version']);
  const [major = 0, minor = 0] = (version.match(/\d+/g) ?? []).map(Number);
  if (major > MINIMUM.major || (major === MINIMUM.major && minor >= MINIMUM.minor)) return;
  throw new GitError(
    `Jobs need git ${MINIMUM.major}.${MINIMUM.minor} or later, and the worker has ${version}. Upgrade it, and restart Holdfast.`,
  );
}
