// Talking to a job's remote. Nothing here can ask for a password, or wait for ever.
import { PROTOCOLS } from '../../config/remote-url.js';
import { withGitLock, type Repository } from '../../git/lock.js';
import { resolveAll, unlockRefs } from '../../git/refs.js';
import { GitError, GitKilled, KILLED_EXIT_CODES, run, withEnv, type Place } from '../../git/run.js';
import { startOf } from '../../text/clip.js';
import { newLfsObjects } from './lfs.js';
import { branchRefs, jobRef } from './refs.js';
import { locate, type JobRepo } from './repository.js';

/** A host's own copy of the repository. Its branch and the job's records only mirror the remote's. */
export interface Clone extends JobRepo {
  remote: { url: string; timeoutMs: number };
}

/** The remote could not be reached, or would not talk. No item is at fault, and a push may have arrived. */
export class RemoteError extends Error {
  override readonly name: string = 'RemoteError';
}

/** A whole repository, or its large files, may take far longer than one commit. */
export const CLONE_TIMEOUT_FACTOR = 15;

export interface Update {
  ref: string;
  /** Empty to delete the ref. */
  to: string;
  /** What the ref must be now; empty if it must not exist. Without it, the update is forced. */
  from?: string;
}

export type Pushed =
  /** `unchanged` are the refs that were there already, which git does not check against `from`. */
  | { kind: 'pushed'; unchanged: string[] }
  /** Most likely someone else was quicker. */
  | { kind: 'missed'; why: string }
  /** By a hook or a rule of the remote's. */
  | { kind: 'declined'; why: string };

/** The job's refs, as last fetched. */
export interface RemoteRefs {
  head?: string;
  claim?: string;
  tip?: string;
  gate?: string;
}

/** @throws {RemoteError}, or {@link GitKilled}, on which the stage is tried again. */
export async function talk(
  place: Place,
  { url, timeoutMs }: Clone['remote'],
  script: string,
  args: string[],
): Promise<string> {
  try {
    return (
      await run(withEnv(place, { GIT_ALLOW_PROTOCOL: PROTOCOLS.join(':') }), script, args, { timeoutMs })
    ).toString();
  } catch (cause) {
    if (cause instanceof GitKilled) throw new GitKilled(gist(cause.message));
    throw new RemoteError(`Cannot use the remote ${url}: ${gist((cause as Error).message)}`, { cause });
  }
}

/** Takes this host's lock for fetching from the remote and landing at it. */
export async function atRemote<T>(clone: Clone, work: (place: Repository) => Promise<T>): Promise<T> {
  return withGitLock(await locate(clone), 'remote', work);
}

/** @throws {RemoteError} */
export function fetchBranch(clone: Clone): Promise<RemoteRefs> {
  return atRemote(clone, (place) => mirror(place, clone));
}

const FETCH =
  'git fetch --quiet --no-tags --no-recurse-submodules --no-write-fetch-head --update-head-ok --prune -- "$@"';

export async function mirror(place: Repository, clone: Clone): Promise<RemoteRefs> {
  const refs = branchRefs(clone);
  const names = [refs.branch, refs.claim, refs.tip, refs.gate];
  // A rebuild takes its items' commits from the branch itself.
  const fetched = [...new Set([...names, refs.queue, `refs/heads/${clone.branch}`])];
  await unlockRefs(place, fetched);
  // As patterns, since a ref that is missing would otherwise fail the fetch as a remote that is down does.
  await talk(place, clone.remote, FETCH, [clone.remote.url, ...fetched.map((ref) => `+${ref}*:${ref}*`)]);
  const [head, claim, tip, gate] = await resolveAll(place, names);
  return { head, claim, tip, gate };
}

/** A refused push exits with 1, with a line for each ref. */
const PUSH = `git push --porcelain --no-verify --no-follow-tags --recurse-submodules=no "$@" 2>&1 || echo "exit $?"`;

/** All the updates or none. @throws {RemoteError} if it is not known which. */
export async function push(place: Repository, clone: Clone, updates: Update[]): Promise<Pushed> {
  const { remote } = clone;
  const refusal = await pushLfsObjects(place, clone, updates);
  if (refusal) return { kind: 'declined', why: refusal };
  const leases = updates.flatMap(({ ref, from }) =>
    from === undefined ? [] : `--force-with-lease=${ref}:${from}`,
  );
  const specs = updates.map(({ ref, to, from }) => `${from === undefined && to ? '+' : ''}${to}:${ref}`);
  const said = await talk(place, remote, PUSH, ['--atomic', ...leases, '--', remote.url, ...specs]);
  const exitCode = /^exit (\d+)\n$(?![^])/m.exec(said)?.[1];
  if (KILLED_EXIT_CODES.includes(Number(exitCode))) throw new GitKilled('git was interrupted in a push.');
  if (exitCode === undefined)
    return { kind: 'pushed', unchanged: [...said.matchAll(/^=\t.*:(.*)\t/gm)].map(([, ref = '']) => ref) };
  const refusals = [...said.matchAll(/^!\t.*\t(.*)$/gm)].map(([, why = '']) => why);
  if (refusals.length === 0)
    throw new RemoteError(`Cannot push to ${remote.url}: ${gist(said.replace(/exit \d+\n$/, ''))}`);
  const remarks = [...said.matchAll(/^remote: (.*)$/gm)].map(([, remark]) => remark);
  const why = gist([...new Set(refusals), ...remarks].join('\n'));
  return {
    kind: refusals.some((it) => /declined|den[yi]|prohibit|protect/.test(it)) ? 'declined' : 'missed',
    why,
  };
}

/** A command line holds this many ids on any system. */
const LFS_IDS_AT_ONCE = 1000;
const LFS_DECLINED = /quota|budget|too large|exceed|size must be|\b(413|422|507)\b/i;

/** They go first, so that no ref at the remote ever points to what it lacks. Returns why, if it declines them. */
async function pushLfsObjects(
  place: Repository,
  clone: Clone,
  updates: Update[],
): Promise<string | undefined> {
  const { branch, queue } = branchRefs(clone);
  const sources = [...new Set(updates.flatMap(({ to }) => to || []))];
  const ids = await newLfsObjects(place, sources, [branch, queue]);
  const remote = { ...clone.remote, timeoutMs: clone.remote.timeoutMs * CLONE_TIMEOUT_FACTOR };
  try {
    while (ids.length > 0)
      await talk(place, remote, 'git lfs push --object-id origin "$@"', ids.splice(0, LFS_IDS_AT_ONCE));
    return undefined;
  } catch (error) {
    if (!(error instanceof RemoteError)) throw error;
    const { message } = error.cause as Error;
    if (LFS_DECLINED.test(message)) return gist(message);
    throw error;
  }
}

/** Keeps work that has not landed where it outlives this host. @throws {GitError} if the remote declines it. */
export async function publishWork(clone: Clone, ref: string = jobRef(clone.job, 'work/*')): Promise<void> {
  const pushed = await push(await locate(clone), clone, [{ ref, to: ref }]);
  if (pushed.kind === 'pushed') return;
  const message = `${clone.remote.url} did not take ${ref}: ${pushed.why}`;
  throw pushed.kind === 'declined' ? new GitError(message) : new RemoteError(message);
}

/** Viewers can read these messages, and git may quote a URL with the token that the host's `insteadOf` put in it. */
function gist(text: string): string {
  const line = text
    .replace(/:\/\/[^/\s]*@/g, '://')
    .replace(/\s+/g, ' ')
    .trim();
  return startOf(line, 600);
}
