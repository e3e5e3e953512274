// What the API needs of a host that has the job's repository, or can clone it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { JobSpec } from '../config/job-spec.js';
import { checkGuards, otherToolsOf } from '../catalog/check-guards.js';
import { loadSettings } from '../config/load-settings.js';
import { requireDirectory } from '../config/require-directory.js';
import type { SettingsFlags } from '../config/settings.js';
import type { Snapshot } from '../config/turn-settings.js';
import { currentWorktreeFolder } from '../config/worktree-folders.js';
import { withAgentTypes } from '../definitions/agents/load-types.js';
import { InputError } from '../errors/input-error.js';
import { placeAt } from '../git/run.js';
import { admitModels } from '../hosts/choose-models.js';
import { defineHostRequest } from '../hosts/requests.js';
import { withoutKeys, type Shell } from '../models/keys/pins.js';
import { submittedOrOwn } from '../processes/command-environment.js';
import { settingsRequest } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { ConflictError } from '../store/errors.js';
import { getJob } from '../store/jobs.js';
import type { JobPlace } from '../store/tables/jobs.js';
import { checkPrices } from './check-spec.js';
import { findDrift } from './drift.js';
import { planRedirects } from './environment/redirects.js';
import { requirePassed } from './environment/require-passed.js';
import { branchNamed } from './git/followed.js';
import {
  diffOf,
  findRemoteBase,
  MOST_DIFF_BYTES,
  openBranch,
  openClone,
  openRemoteBranch,
  RemoteError,
  type Clone,
} from './git/index.js';
import { aloneWithClone } from './hosts/tidy.js';
import { readLiveOutput, readSavedOutput } from './log/host-output.js';
import { chooseJobModels, type JobModels } from './models.js';
import { branchOf, cloneOf, repoOf } from './repo.js';
import { withRepo } from './repos/clone.js';
import { readRepoBundle } from './repos/export.js';
import { makeParentFolder } from './repos/places.js';

export interface JobOrder {
  id: string;
  spec: JobSpec;
  flags: SettingsFlags;
  /** Its environment is empty for a remote submitter, for a pool, and on any host but the API's own. */
  shell: Shell;
  /** Given if they have been read already. The spec's models have then been chosen too. */
  settings?: Snapshot;
}

export interface JobSettings {
  settings: Snapshot;
  /** The models' full names, to be stored in the spec. */
  models: JobModels;
}

export interface OpenedJob extends JobSettings {
  place: JobPlace;
}

/** A job's settings are fixed before its items run, so that no item can change the rules for the next. */
export function readJobSettings(service: Service, order: JobOrder): JobSettings {
  const { shell } = order;
  const spec = order.spec.repoColumns ? { ...order.spec, repo: makeParentFolder(service.home) } : order.spec;
  const settings = readProjectSettings(service, { ...order, spec });
  const models = chooseJobModels(spec, (wishes) => admitModels(service, settings, shell, wishes));
  checkPrices({ ...spec, ...models }, settings);
  // Each host of a pool gives its own variables, and is asked when it joins.
  if (spec.pool !== undefined) requirePassed(spec, shell, settings, service.env);
  return { settings, models };
}

export function readProjectSettings(service: Service, { id, spec, flags, shell }: JobOrder): Snapshot {
  const root = cloneOf(service, id, spec)?.root;
  if (root && !existsSync(join(root, spec.subdirectory ?? '')))
    throw new InputError(`The job's base has no folder ${spec.subdirectory}. Commit it, or change \`repo\`.`);
  const request = settingsRequest(
    service,
    requireDirectory(root ? join(root, spec.subdirectory ?? '') : spec.repo, "The job's repo"),
    { ...flags, mode: spec.mode },
    submittedOrOwn(shell.env, service.env),
  );
  return checkGuards(withAgentTypes(loadSettings(request), request), otherToolsOf(service));
}

/** Makes the job's branch, unless the job is to be refused. */
async function open(service: Service, order: JobOrder): Promise<OpenedJob> {
  const { id, spec, shell } = order;
  const clone = cloneOf(service, id, spec);
  if (clone) return aloneWithClone(service, id, () => openAtRemote(service, order, clone));
  const read = order.settings ? { settings: order.settings, models: {} } : readJobSettings(service, order);
  requirePassed(spec, shell, read.settings, service.env);
  // The members of a job with `repos` come with their settings, and each makes its own branch.
  if (spec.repoColumns && !order.settings)
    return { ...read, place: { directory: makeParentFolder(service.home) } };
  const directory = requireDirectory(spec.repo, "The job's repo");
  if (spec.isolation === 'none') return { ...read, place: { directory } };
  const branch = branchOf(id, spec);
  const redirects = await planRedirects(spec, submittedOrOwn(shell.env, service.env), read.settings);
  const { root, subdirectory } = await openBranch({
    job: id,
    directory,
    base: spec.base,
    branch,
    isTrial: spec.trial,
    env: withoutKeys(submittedOrOwn(shell.env, service.env), read.settings),
  });
  const follows = await branchNamed(placeAt(directory), spec.base);
  const folder = currentWorktreeFolder(service.home.root);
  return {
    ...read,
    settings: { ...read.settings, redirects },
    place: { directory, folder, git: { root, subdirectory, branch, follows } },
  };
}

/** @throws {ConflictError} where another host may do better, and {@link InputError} where none can. */
async function openAtRemote(service: Service, order: JobOrder, clone: Clone): Promise<OpenedJob> {
  const { repo, subdirectory = '' } = order.spec;
  const passOn =
    (kind: new () => Error) =>
    (error: unknown): never => {
      throw error instanceof kind ? new ConflictError(error.message, { cause: error }) : error;
    };
  const base = await findRemoteBase(clone, order.spec.base).catch(passOn(RemoteError));
  const read = await openClone(clone, base)
    .then(() => readJobSettings(service, order))
    .catch(passOn(Error));
  await openRemoteBranch(clone, base).catch(passOn(RemoteError));
  return {
    ...read,
    place: {
      directory: repo,
      git: { base, subdirectory, branch: clone.branch, follows: order.spec.baseBranch },
    },
  };
}

export const openJob = defineHostRequest('openJob', open);

export const rereadJobSettings = defineHostRequest('rereadJobSettings', readJobSettings);

export const replanRedirects = defineHostRequest(
  'replanRedirects',
  async (
    service,
    { spec, env, settings }: { spec: JobSpec; env: Record<string, string>; settings: Snapshot },
  ) => ({
    redirects: await planRedirects(spec, submittedOrOwn(env, service.env), settings),
  }),
);

export const showItemDiff = defineHostRequest(
  'showItemDiff',
  async (service, { job, work }: { job: string; work: string }): Promise<string> => {
    const owner = await getJob(service.store.db, job);
    return withRepo(service, owner, async () => {
      const repo = await repoOf(service, owner);
      return repo ? diffOf(repo, work, MOST_DIFF_BYTES) : '';
    });
  },
);

export const JOB_HOST_REQUESTS = [
  openJob,
  rereadJobSettings,
  replanRedirects,
  showItemDiff,
  findDrift,
  readRepoBundle,
  readLiveOutput,
  readSavedOutput,
];
