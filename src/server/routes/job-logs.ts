import { z } from 'zod';
import { byId, wait } from '../../contract/basics.js';
import { logPage, type LogPage, type LogSubject } from '../../contract/job-logs.js';
import { readLog } from '../../jobs/log/read.js';
import { locateLog } from '../../jobs/repos/log.js';
import { FALLBACK_MS } from '../../store/change-feed.js';
import { found } from '../../store/errors.js';
import { findJob } from '../../store/jobs.js';
import { findSession } from '../../store/sessions.js';
import { topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import { route, type Route } from '../route.js';

/** A busy job adds to the event log far more often than a follower needs to look. */
const GAP_MS = 400;

export const jobLogRoutes: Route[] = [
  route({
    id: 'getJobLog',
    method: 'GET',
    path: '/v1/jobs/:id/logs/:subject',
    summary: 'Read the whole log of an item, of the latest setup or of finalVerify, or wait for more',
    agents: 'job',
    params: byId.extend({
      subject: z
        .string()
        .regex(
          /^((action)?[1-9]\d{0,8}|setup|finalVerify)$/,
          "must be an item's position, setup, finalVerify or actionN",
        ),
    }),
    query: z.object({
      after: z.string().max(1000).optional().describe('The `cursor` of the page before'),
      wait: wait.describe('Milliseconds to wait for entries'),
    }),
    response: logPage,
    async handle(api, { params, query, signal }) {
      const subject = Number(params.subject) || (params.subject as LogSubject);
      const { db } = api.store;
      let page!: LogPage;
      const hasNews = async (): Promise<true | undefined> => {
        const job = found(await findJob(db, params.id), 'job', params.id);
        page = await readLog(api, ...(await locateLog(db, job, subject)), query.after);
        return page.entries.length > 0 || page.state !== 'open' || undefined;
      };
      const { rootId } = found(await findSession(db, params.id), 'job', params.id);
      await watchStore(api.store, hasNews, {
        topics: [topic('event', rootId)],
        timeoutMs: query.wait,
        signal,
        gapMs: GAP_MS,
        // Not all of a command's output makes an event.
        lookAgainMs: FALLBACK_MS,
      });
      return page;
    },
  }),
];
