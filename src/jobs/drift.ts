// What has been fixed elsewhere since a job began, and would not reach a retry.
import { stat } from 'node:fs/promises';
import { posix } from 'node:path';
import type { JobSpec } from '../config/job-spec.js';
import { stepsOf } from '../config/job-steps.js';
import { readTuning } from '../config/tuning.js';
import type { JobDrift } from '../contract/job-drift.js';
import { InputError } from '../errors/input-error.js';
import { resolveAll } from '../git/refs.js';
import { git, GitError, type Place } from '../git/run.js';
import { askHost, defineHostRequest, GLANCE_MS, unlessAway } from '../hosts/requests.js';
import type { Service } from '../runtime/service.js';
import { isParent } from '../store/job-repos.js';
import { getJob, type Job } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import { digest } from '../text/ids.js';
import { readTextFile } from './file/read-file.js';
import { upstreamOf } from './git/followed.js';
import { locate } from './git/repository.js';
import { repoOf } from './repo.js';

type CodeDrift = Omit<JobDrift, 'file'>;

const MOST_FILES = 20;

export function driftOf(service: Service, job: Job): Promise<JobDrift> {
  const { file } = fromJson(job.spec);
  const asked = askHost(service, job.host, findDrift, { job: job.id }, { timeoutMs: GLANCE_MS });
  return unlessAway(asked, (absence) => ({ file: file && { path: file.path }, ...unchecked(absence) }));
}

export const findDrift = defineHostRequest(
  'findDrift',
  async (service, { job: id }: { job: string }): Promise<JobDrift> => {
    const job = await getJob(service.store.db, id);
    // A model's job comes from no file, so a path that it gave is not opened.
    const file = job.callerTurn === null ? fromJson(job.spec).file : undefined;
    const code = await compareCode(service, job).catch((error: unknown) => {
      if (error instanceof GitError) return unchecked(error.message);
      throw error;
    });
    return { file: file && { path: file.path, edited: await isEdited(service, file) }, ...code };
  },
);

function unchecked(why: string): CodeDrift {
  return { uncommitted: [], unchecked: why };
}

async function isEdited({ env }: Service, file: NonNullable<JobSpec['file']>): Promise<boolean | undefined> {
  // The job may have come through a pipe, which would never end if it were read now.
  if (!(await stat(file.path).catch(() => undefined))?.isFile()) return undefined;
  try {
    return digest(await readTextFile(file.path, readTuning(env), () => {})) !== file.digest;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

async function compareCode(service: Service, job: Job): Promise<CodeDrift> {
  const spec = fromJson(job.spec);
  if (spec.isolation === 'none') return { uncommitted: [] };
  if (isParent(job) || job.parentId !== null || spec.remote !== undefined)
    return unchecked('The job works in clones, which see their base only when they are synced.');
  const repo = await repoOf(service, job);
  const follows = fromJson(job.place).git?.follows;
  if (!repo || follows === undefined) return unchecked('The job began from a commit, not from a branch.');
  const place = await locate(repo);
  const named = pathsNamedBy(spec, repo.subdirectory);
  const uncommitted = (await uncommittedFiles(place)).filter((path) => named.has(path)).slice(0, MOST_FILES);
  const upstream = await upstreamOf(place, follows);
  for (const ref of new Set([follows, upstream ? `refs/remotes/${upstream.name}` : follows])) {
    const base = await compareWith(place, ref, `refs/heads/${repo.branch}`, named);
    if (base) return { base, uncommitted };
  }
  return { uncommitted };
}

async function compareWith(
  place: Place,
  ref: string,
  branch: string,
  named: ReadonlySet<string>,
): Promise<JobDrift['base']> {
  const [ours, theirs] = await resolveAll(place, [branch, ref]);
  if (!ours || !theirs) return undefined;
  const changed = await git(place, [
    'diff',
    '--name-only',
    '--no-renames',
    '-z',
    `${ours}...${theirs}`,
    '--',
  ]);
  const files = changed.split('\0').filter(Boolean);
  if (files.length === 0) return undefined;
  return {
    name: ref.replace(/^refs\/(heads|remotes)\//, ''),
    commits: Number(await git(place, ['rev-list', '--count', `${ours}..${theirs}`, '--'])),
    files: files.sort((a, b) => Number(named.has(b)) - Number(named.has(a))).slice(0, MOST_FILES),
    count: files.length,
  };
}

/** It leaves the user's index as it is. */
async function uncommittedFiles(place: Place): Promise<string[]> {
  if ((await git(place, ['rev-parse', '--is-bare-repository'])) === 'true') return [];
  const status = await git(place, ['--no-optional-locks', 'status', '--porcelain', '--no-renames', '-z']);
  return status.split('\0').map((line) => line.slice('XY '.length));
}

/** Each word of the job's commands, as a path from the top of the repository. An absolute path needs no commit. */
function pathsNamedBy(spec: JobSpec, subdirectory = ''): Set<string> {
  const ofSteps = stepsOf(spec).flatMap((step) => ['run' in step ? step.run : undefined, step.verify]);
  const commands = [...ofSteps, spec.setup, spec.verify, spec.mend?.run, spec.finalVerify].join(' ');
  const quoted = [...commands.matchAll(/(["'])(.*?)\1/g)].map(([, , text = '']) => text);
  const words = [...quoted, ...commands.split(/[\s"'`=;|&()<>]+/)];
  return new Set(words.filter((word) => /^[^/]/.test(word)).map((word) => posix.join(subdirectory, word)));
}
