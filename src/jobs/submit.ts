import { setImmediate } from 'node:timers/promises';
import type { Snapshot } from '../agents/snapshot.js';
import { InputError } from '../config/input-error.js';
import { requireDirectory } from '../config/require-directory.js';
import type { SettingsFlags } from '../config/settings.js';
import { parseModelName } from '../models/model-name.js';
import { explainMissingPrice, ratesOf } from '../models/prices.js';
import type { Service } from '../pipeline/runtime.js';
import { withoutSecrets } from '../processes/environment.js';
import { saveDocument } from '../store/documents.js';
import { digest } from '../store/ids.js';
import { freshState, itemId } from '../store/items.js';
import { findJob, getJob, type JobPlace } from '../store/jobs.js';
import { fromJson, toJson } from '../store/json.js';
import type { Session } from '../store/sessions.js';
import type { Store, Tx } from '../store/store.js';
import { userText } from '../store/transcript.js';
import { openBranch } from './git/index.js';
import type { JobItem, JobSpec } from './spec.js';
import { setStatus } from './status.js';
import { checkTemplates } from './template.js';

export interface JobSubmission {
  /** Submitting one id twice is harmless. */
  id: string;
  spec: JobSpec;
  items: readonly JobItem[];
  /** Empty for a remote submitter. */
  env: Record<string, string>;
  flags: SettingsFlags;
  settings: Snapshot;
  /** If a model starts the job. Its items then have that session's rights, and no more. */
  caller?: { session: Session; turn: string };
}

/** Small enough that other work gets its turn at the store while a million items are loaded. */
const ITEMS_IN_A_COMMIT = 1000;

/** @throws {InputError} before anything is stored or any branch is made. */
export async function submitJob(service: Service, submission: JobSubmission): Promise<void> {
  const { store } = service;
  const { id, spec, items } = submission;
  const fingerprint = digest(JSON.stringify([spec.repo, spec.task, items]));
  const earlier = await findJob(store.db, id);
  if (earlier && earlier.fingerprint !== fingerprint) {
    throw new InputError(`This key was already used for different work, job ${id}. Use a new key.`);
  }
  if (earlier && earlier.status !== 'loading') return;
  checkSpec(spec, items, submission.settings);
  const place = await openPlace(service, submission);

  await store.write(async (tx) => {
    if (!(await findJob(tx.db, id))) await createJob(tx, service.host, submission, { place, fingerprint });
  });
  await loadItems(store, id, items);
  await store.write(async (tx) => {
    const job = await getJob(tx.db, id);
    if (job.status === 'loading') await setStatus(tx, job, 'running');
  });
}

export function checkSpec(spec: JobSpec, items: readonly JobItem[], settings: Snapshot): void {
  checkTemplates(spec, items);
  modelsOf(spec).forEach(parseModelName);
  if ('prompt' in spec.task && !spec.model)
    throw new InputError('A job with a `prompt` needs a `model`, such as anthropic/NAME.');
  if (spec.setup && spec.isolation === 'none')
    throw new InputError('`setup` prepares a worktree, so it needs `isolation: worktree`.');
  checkPrices(spec, settings);
}

export function checkPrices(spec: JobSpec, settings: Snapshot): void {
  if (spec.maxCost === undefined) return;
  const unpriced = modelsOf(spec).find((model) => !ratesOf(settings.options, model));
  if (unpriced) throw new InputError(explainMissingPrice(unpriced));
}

function modelsOf({ model, fallbackModel }: JobSpec): string[] {
  return [model, fallbackModel].filter((name) => name !== undefined);
}

async function openPlace(service: Service, { id, spec, env }: JobSubmission): Promise<JobPlace> {
  const directory = requireDirectory(spec.repo, "The job's repo");
  if (spec.isolation === 'none') return { directory };
  const branch = spec.branch ?? `holdfast/${id}`;
  const gitEnv = Object.keys(env).length > 0 ? env : withoutSecrets(service.env);
  const { root, subdirectory } = await openBranch({
    job: id,
    directory,
    base: spec.base,
    branch,
    env: gitEnv,
  });
  return { directory, git: { root, subdirectory, branch } };
}

async function createJob(
  tx: Tx,
  host: string,
  { id, spec, items, env, flags, settings, caller }: JobSubmission,
  { place, fingerprint }: { place: JobPlace; fingerprint: string },
): Promise<void> {
  const createdAt = Date.now();
  const snapshot = await saveDocument(tx, settings);
  const depth = fromJson(caller?.session.agent ?? null)?.depth ?? 0;
  await tx.db
    .insertInto('sessions')
    .values({
      id,
      host,
      createdAt,
      rootId: caller?.session.rootId ?? id,
      parentId: caller?.session.id,
      label: toJson(`job ${spec.name}`),
      agent: caller && toJson({ type: 'job', depth, settings: snapshot, reports: 'silent' }),
      workspace: place.directory,
      cwd: place.directory,
      mode: caller ? 'bubble' : spec.mode,
    })
    .execute();
  // Auto mode's classifier goes by what a person asked for.
  if ('prompt' in spec.task && !caller) {
    const message = toJson(userText([`For each item of a job: ${spec.task.prompt}`]));
    await tx.db
      .insertInto('messages')
      .values({ sessionId: id, position: 0, turnId: id, byPerson: 1, message })
      .execute();
  }
  await tx.db
    .insertInto('jobs')
    .values({
      id,
      host,
      createdAt,
      fingerprint,
      status: 'loading',
      concurrency: spec.concurrency,
      total: items.length,
      outcomes: '',
      callerTurn: caller?.turn,
      environment: await saveDocument(tx, env),
      settings: snapshot,
      flags: toJson(flags),
      place: toJson(place),
      spec: toJson(spec),
    })
    .execute();
}

async function loadItems(store: Store, jobId: string, items: readonly JobItem[]): Promise<void> {
  const state = toJson(freshState());
  for (let first = 0; first < items.length; first += ITEMS_IN_A_COMMIT) {
    const rows = items.slice(first, first + ITEMS_IN_A_COMMIT).map(({ key, columns }, index) => {
      const position = first + index + 1;
      const row = { id: itemId(jobId, position), jobId, position, state, key: toJson(key) };
      return { ...row, status: 'pending' as const, columns: columns ? toJson(columns) : null };
    });
    await store.write(({ db }) =>
      db
        .insertInto('items')
        .values(rows)
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
    await setImmediate();
  }
}
