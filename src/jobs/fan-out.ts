// The FanOut tool's work. It is called again after every wake and every crash, and finds its job by the call's key.
import { jobSpec } from '../config/job-spec.js';
import { InputError } from '../errors/input-error.js';
import { jobTopic } from '../lifecycle/job-status.js';
import { loadTurnScopeById } from '../pipeline/load-scope.js';
import { currentModel, modelBeside } from '../runtime/models.js';
import type { Service } from '../runtime/service.js';
import { loadDocument } from '../store/documents.js';
import { itemsWith } from '../store/items.js';
import { findJob, getJob, isUnderWay, type Job } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import type { Db } from '../store/store.js';
import { startOf } from '../text/clip.js';
import { derivedId } from '../text/ids.js';
import type { FanOutInput } from '../tools/builtin/fan-out.js';
import type { ToolContext } from '../tools/context.js';
import { Wait } from '../tools/tool.js';
import { cancelJob } from './control.js';
import { submitJob } from './submit.js';
import { viewItem, viewJob } from './views.js';

const FAILURES_SHOWN = 20;

export async function fanOut(
  service: Service,
  input: FanOutInput,
  context: ToolContext,
): Promise<{ summary: string; ok: boolean }> {
  const { store } = service;
  const id = derivedId('job', context.idempotencyKey);
  if (((await findJob(store.db, id))?.status ?? 'loading') === 'loading')
    await start(service, id, input, context);
  const job = await getJob(store.db, id);
  // Checked last: a cancellation that arrives after this ends the call, but leaves the job running.
  if (context.signal.aborted) await store.write(async (tx) => cancelJob(tx, await getJob(tx.db, id)));
  if (job.status === 'running' || (context.signal.aborted && isUnderWay(job)))
    throw new Wait({ topic: jobTopic(id) });
  return { summary: await summarize(store.db, job), ok: job.status === 'completed' };
}

async function start(
  service: Service,
  id: string,
  input: FanOutInput,
  { caller }: ToolContext,
): Promise<void> {
  const { db } = service.store;
  const scope = await loadTurnScopeById(service, caller.turn);
  const { session, turn, request, settings } = scope;
  if ((fromJson(session.agent)?.depth ?? 0) >= settings.options.maxAgentDepth) {
    throw new InputError(
      `Agents may nest ${settings.options.maxAgentDepth} deep, and no deeper. Do the work yourself.`,
    );
  }
  const { description, items, prompt, run, ...rest } = input;
  const task = prompt === undefined ? { run } : { prompt };
  const model = prompt === undefined ? currentModel(scope) : modelBeside(service, scope);
  const spec = jobSpec.safeParse({ ...rest, name: description, repo: session.workspace, task, model });
  if (!spec.success)
    throw new InputError(
      spec.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
    );
  await submitJob(service, {
    id,
    settings,
    spec: spec.data,
    items: [...new Set(items)].map((key) => ({ key })),
    shell: { env: await loadDocument(db, turn.environment), lends: false },
    flags: { ...request.flags, mode: undefined },
    caller: { session, turn: turn.id },
  });
}

async function summarize(db: Db, job: Job): Promise<string> {
  const { status, reason, counts, branch } = await viewJob(db, job);
  const failures = (await itemsWith(db, job.id, ['failed']))
    .filter(({ position }) => position > 0)
    .slice(0, FAILURES_SHOWN)
    .map(viewItem);
  return [
    `Job ${job.id} is ${status}: ${counts.succeeded} of ${counts.total} items succeeded, ${counts.unchanged} changed nothing, and ${counts.failed} failed.`,
    counts.cancelled > 0 && `Cancelled while they ran: ${counts.cancelled}.`,
    reason,
    branch &&
      counts.succeeded > 0 &&
      `Their commits are on the branch ${branch}. Your own checkout is unchanged.`,
    isUnderWay(job) && `Only the user can let it go on: holdfast job resume ${job.id}`,
    ...failures.map(
      ({ key, failure }) =>
        `- ${key} (${failure?.cause}): ${startOf(failure?.detail ?? '', 300).toWellFormed()}`,
    ),
  ]
    .filter(Boolean)
    .join('\n');
}
