import type { z } from 'zod';
import type { JobSpec } from '../config/job-spec.js';
import { actionView } from '../contract/job-actions.js';
import { requestAction } from '../jobs/actions/queue.js';
import { viewAction } from '../jobs/actions/view.js';
import { renewJob } from '../jobs/renew.js';
import { requireWhole } from '../jobs/repos/check.js';
import { sharesOf } from '../jobs/repos/shares.js';
import { originOf } from '../lifecycle/job-status.js';
import { audit } from '../store/audit.js';
import { found } from '../store/errors.js';
import { findAction, type JobAction } from '../store/job-actions.js';
import { isParent } from '../store/job-repos.js';
import { findJob, getJob, type Job } from '../store/jobs.js';
import type { Tx } from '../store/store.js';
import { addSubmitter } from '../store/submitters.js';
import type { Caller } from './access/caller.js';
import { reviewJobAction } from './access/job-limits.js';
import { prepareRenewal } from './job-renewal.js';
import { requireRoom } from './require-room.js';
import { route, type Api, type Route } from './route.js';

export interface PreparedAction {
  /** It is stored in clear. */
  input: unknown;
  /** An edited job. */
  spec?: JobSpec;
  /** The asker's environment, for the job's commands. */
  env?: Record<string, string>;
  /** What else to store, in the same transaction. */
  alongside?: (tx: Tx) => Promise<void>;
}

/** `POST /v1/jobs/:id/KIND`. Not for agents' tokens. `prepare` runs before the transaction, so it may ask a host. */
export function jobActionRoute<Body extends z.ZodObject>(
  kind: JobAction['kind'],
  summary: string,
  body: Body,
  prepare: (
    body: z.output<Body>,
    api: Api,
    job: Job,
    caller: Caller,
  ) => PreparedAction | Promise<PreparedAction>,
): Route {
  return route({
    id: `${kind}Job`,
    keyed: true,
    method: 'POST',
    path: `/v1/jobs/:id/${kind}`,
    summary,
    body,
    response: actionView,
    async handle(api, { params: { id }, body: asked, caller, once }) {
      const { db } = api.store;
      const request = async (): Promise<string> => {
        const before = requireWhole(found(await findJob(db, id), 'job', id));
        requireRoom(api, before.host);
        const { input, alongside, ...given } = await prepare(asked, api, before, caller);
        const renewal = await prepareRenewal(api, before, given, caller);
        return once.write(async (tx) => {
          const job = await getJob(tx.db, id);
          const action = await requestAction(tx, id, { kind, input, askedBy: caller.name });
          await addSubmitter(tx, id, caller.name);
          await renewJob(tx, job, renewal);
          await alongside?.(tx);
          // The repositories are chosen again when its turn comes. This refuses a mistake at once.
          if (isParent(job)) await sharesOf(tx.db, await getJob(tx.db, id), kind, input);
          await reviewJobAction(tx, job, caller);
          const { session } = await originOf(tx.db, job);
          await audit(
            tx,
            { action: 'job.action_asked', by: caller.name, subject: id, summary: kind },
            session,
          );
          return action.id;
        });
      };
      const action = (await once.earlier<string>()) ?? (await request());
      return viewAction(found(await findAction(db, action), 'action', action));
    },
  });
}
