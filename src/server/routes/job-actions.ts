import { z } from 'zod';
import { byId, next, numberedPage, paged, wait } from '../../contract/basics.js';
import { actionView } from '../../contract/job-actions.js';
import { viewAction } from '../../jobs/actions/view.js';
import { found } from '../../store/errors.js';
import { findAction, latestActions, type JobAction } from '../../store/job-actions.js';
import { findJob } from '../../store/jobs.js';
import { topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import { route, type Route } from '../route.js';

export const jobActionRoutes: Route[] = [
  route({
    id: 'listJobActions',
    method: 'GET',
    path: '/v1/jobs/:id/actions',
    summary: "List a job's reverts, redos, syncs, publications and mends, newest first",
    agents: 'job',
    query: z.object(numberedPage),
    response: z.object({ actions: z.array(actionView), next }),
    async handle({ store: { db } }, { params: { id }, query: { after, limit } }) {
      found(await findJob(db, id), 'job', id);
      const fetched = await latestActions(db, id, limit + 1, after === undefined ? undefined : Number(after));
      const { rows, ...more } = paged(fetched, limit, ({ number }) => String(number));
      return { actions: rows.map(viewAction), ...more };
    },
  }),
  route({
    id: 'getJobAction',
    method: 'GET',
    path: '/v1/jobs/:id/actions/:action',
    summary: "Get one of a job's actions, or wait for it to end",
    agents: 'job',
    params: byId.extend({ action: byId.shape.id }),
    query: z.object({ wait: wait.describe('Milliseconds') }),
    response: actionView,
    async handle({ store }, { params, query, signal }) {
      let action!: JobAction;
      const hasEnded = async (): Promise<true | undefined> => {
        const row = await findAction(store.db, params.action);
        action = found(row?.jobId === params.id ? row : undefined, 'action', params.action);
        return action.finishedAt !== null || undefined;
      };
      const topics = [topic('action.finished', params.id)];
      await watchStore(store, hasEnded, { topics, timeoutMs: query.wait, signal });
      return viewAction(action);
    },
  }),
];
