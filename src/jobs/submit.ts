import type { JobItem, JobSpec } from '../config/job-spec.js';
import { promptsOf } from '../config/job-steps.js';
import type { SettingsFlags } from '../config/settings.js';
import type { Snapshot } from '../config/turn-settings.js';
import { InputError } from '../errors/input-error.js';
import { setStatus } from '../lifecycle/job-status.js';
import { labelSession } from '../lifecycle/metadata.js';
import type { Shell } from '../models/keys/pins.js';
import type { Service } from '../runtime/service.js';
import { saveDocument } from '../store/documents.js';
import { emit } from '../store/events.js';
import { findJob, getJob, insertJob, updateJob, type Job } from '../store/jobs.js';
import { fromJson, toJson } from '../store/json.js';
import { insertSession, type Session } from '../store/sessions.js';
import type { Db, Tx } from '../store/store.js';
import type { Metadata } from '../store/tables/metadata.js';
import { addSubmitter } from '../store/submitters.js';
import { insertMessage, userText } from '../store/transcript.js';
import { getTurn } from '../store/turns.js';
import { digest } from '../text/ids.js';
import { checkSpec } from './check-spec.js';
import { planItems } from './dependencies/plan.js';
import { storeItems } from './dependencies/store-items.js';
import type { OpenedJob } from './host-requests.js';
import { openOnSomeHost } from './hosts/open.js';
import { asTrial } from './trial.js';

export interface JobSubmission {
  /** Submitting one id twice is harmless. */
  id: string;
  spec: JobSpec;
  items: readonly JobItem[];
  /** Empty for a remote submitter. */
  shell: Shell;
  /** Gives the workers the shell's keys, and returns what may be stored of it. By default it is stored as it is. */
  keep?(settings: Snapshot): Promise<Record<string, string>>;
  flags: SettingsFlags;
  metadata?: Metadata;
  /** By default the host that takes the job reads them. */
  settings?: Snapshot;
  /** The name of the token that submits it. */
  submitter?: string;
  /** If a model starts the job. Its items then have that session's rights, and no more. */
  caller?: { session: Session; turn: string };
  /** In place of items. `load` stores them once the job is stored, and may be repeated. */
  repos?: { list: readonly object[]; load(): Promise<void> };
}

/** @throws {InputError} before anything is stored or any branch is made. */
export async function submitJob(service: Service, submission: JobSubmission): Promise<void> {
  const { store } = service;
  const { id, items, flags, settings, shell, repos } = submission;
  const spec = submission.spec.trial ? asTrial(submission.spec, items) : submission.spec;
  const fingerprint = digest(
    JSON.stringify([repos?.list ?? spec.remote ?? spec.repo, spec.task ?? spec.steps, items]),
  );
  const earlier = await findSame(store.db, id, fingerprint);
  if (earlier && earlier.status !== 'loading') return;
  checkSpec(spec, items, settings);
  const plan = planItems(repos ? {} : spec, items);
  const opened = await openOnSomeHost(service, { id, spec, shell, flags, settings });
  // One machine's PATH and HOME would be wrong on the others, and its secrets are not theirs.
  const isHere = spec.pool === undefined && opened.host === service.host;
  const env = isHere ? ((await submission.keep?.(opened.settings)) ?? shell.env) : {};

  await store.write(async (tx) => {
    const job = await findSame(tx.db, id, fingerprint);
    const chosen = { ...submission, spec: { ...spec, ...opened.models }, env };
    if (!job) await createJob(tx, chosen, { ...opened, fingerprint });
    // A repeated submission renews the job, or `gc` could take it for abandoned while its items are loaded.
    else if (job.status === 'loading') await updateJob(tx, id, { createdAt: Date.now() });
    await addSubmitter(tx, id, submission.submitter);
  });
  await repos?.load();
  await storeItems(store, id, plan);
  await store.write(async (tx) => {
    const job = await getJob(tx.db, id);
    if (job.status === 'loading') await setStatus(tx, job, 'running');
  });
}

/** @throws {InputError} if the id has been taken for other work. */
async function findSame(db: Db, id: string, fingerprint: string): Promise<Job | undefined> {
  const job = await findJob(db, id);
  if (job && job.fingerprint !== fingerprint)
    throw new InputError(`This key was already used for different work, job ${id}. Use a new key.`);
  return job;
}

async function createJob(
  tx: Tx,
  { id, spec, items, env, flags, caller, metadata }: JobSubmission & { env: Record<string, string> },
  { host, place, settings, fingerprint }: OpenedJob & { host: string; fingerprint: string },
): Promise<void> {
  const createdAt = Date.now();
  const snapshot = await saveDocument(tx, settings);
  const depth = fromJson(caller?.session.agent ?? null)?.depth ?? 0;
  await insertSession(tx, {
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
    metadataId: caller && (await getTurn(tx.db, caller.turn)).metadataId,
  });
  await labelSession(tx, id, metadata);
  // Auto mode's classifier goes by what a person asked for.
  const prompts = promptsOf(spec);
  if (prompts.length > 0 && !caller) {
    const message = toJson(userText([`For each item of a job: ${prompts.join('\n\nThen: ')}`]));
    const row = { sessionId: id, position: 0, turnId: id, byPerson: 1, resultsOf: null, message };
    await insertMessage(tx, row);
  }
  await insertJob(tx, {
    id,
    host,
    createdAt,
    fingerprint,
    pool: spec.pool,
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
  });
  // Said once here, since its items' turns say nothing of the settings. A caller's turn has said it already.
  if (!caller && settings.notices.length > 0)
    await emit(tx, { session: { id, rootId: id } }, { type: 'notice', text: settings.notices.join('\n') });
}
