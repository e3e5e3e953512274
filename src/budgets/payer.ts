import { withoutCredentials } from '../config/remote-url.js';
import type { TurnScope } from '../runtime/scope.js';
import { getJob } from '../store/jobs.js';
import { fromJson, toJson } from '../store/json.js';
import { getScript } from '../store/scripts.js';
import type { Db } from '../store/store.js';
import type { Payer } from '../store/tables/spending.js';

/** A sub-agent has its parent's project, job and script. Of a job and a script, the job counts. */
export async function payerOf(db: Db, { request, settings }: TurnScope, model: string): Promise<Payer> {
  const own = { model, project: settings.projectRoot };
  if (request.job !== undefined) {
    const job = await getJob(db, request.job);
    const whole = job.parentId === null ? job : await getJob(db, job.parentId);
    // The folder of such a job is a clone of Holdfast's own, and differs from host to host.
    const source = fromJson(job.member)?.source ?? fromJson(job.spec).remote;
    const project = source === undefined ? own.project : withoutCredentials(source);
    return { model, project, job: whole.id, jobKind: 'job', jobName: toJson(fromJson(whole.spec).name) };
  }
  if (request.script === undefined) return { ...own, job: '', jobKind: '', jobName: toJson('') };
  const { id, title } = await getScript(db, request.script);
  return { ...own, job: id, jobKind: 'script', jobName: toJson(fromJson(title).name) };
}
