import { join } from 'node:path';
import type { Home } from '../config/home.js';
import type { Service } from '../pipeline/runtime.js';
import { withoutSecrets } from '../processes/environment.js';
import { loadDocument } from '../store/documents.js';
import type { Job } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import type { JobRepo } from './git/index.js';

/** Undefined for a job without isolation. */
export async function repoOf({ store, env }: Service, job: Job): Promise<JobRepo | undefined> {
  const { git } = fromJson(job.place);
  if (!git) return undefined;
  const submitted = await loadDocument(store.db, job.environment);
  return {
    job: job.id,
    root: git.root,
    branch: git.branch,
    env: Object.keys(submitted).length > 0 ? submitted : withoutSecrets(env),
  };
}

/** The folder of a job's worktrees, one for each lane. */
export function poolOf(home: Home, job: Pick<Job, 'id'>): string {
  return join(home.worktrees, job.id);
}
