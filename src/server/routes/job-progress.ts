// How a job is doing as a whole, in answers that stay small however many items it has.
import { z } from 'zod';
import { byId } from '../../contract/basics.js';
import { jobDrift } from '../../contract/job-drift.js';
import { jobPatterns } from '../../contract/job-patterns.js';
import { itemStates, itemView, jobFailures, jobHistory } from '../../contract/jobs.js';
import { driftOf } from '../../jobs/drift.js';
import { historyOf } from '../../jobs/history.js';
import { findPatterns } from '../../jobs/patterns/find.js';
import { CAUSES, groupFailures } from '../../jobs/report/failures.js';
import { itemAt, shownItems } from '../../jobs/repos/items.js';
import { viewItem, viewJob } from '../../jobs/views.js';
import { found } from '../../store/errors.js';
import { begunItemsBetween, firstFailedItems } from '../../store/job-progress.js';
import { isParent } from '../../store/job-repos.js';
import { findJob } from '../../store/jobs.js';
import { mergedItems } from '../../store/merged-items.js';
import { repoItemsBetween } from '../../store/repo-items.js';
import { route, type Route } from '../route.js';

const MOST_STATES = 100_000;
const MOST_GROUPED = 1000;
const MOST_GROUPS = 50;
const EXAMPLES = 5;
/** For the statuses whose first letter is taken. */
const OWN_LETTERS: Record<string, string> = { reverted: 'x', parked: 'z' };

export const jobProgressRoutes: Route[] = [
  route({
    id: 'getItemStates',
    method: 'GET',
    path: '/v1/jobs/:id/states',
    summary: "Get the states of a job's items, a letter for each",
    agents: 'job',
    query: z.object({
      limit: z.coerce.number().int().min(1).max(MOST_STATES).default(MOST_STATES),
      after: z.coerce.number().int().min(0).default(0).describe('The `next` of the page before'),
    }),
    response: itemStates,
    async handle({ store: { db } }, { params: { id }, query: { limit, after } }) {
      const job = found(await findJob(db, id), 'job', id);
      const { total } = job;
      const last = Math.min(total, after + limit);
      const begun = await (isParent(job) ? repoItemsBetween : begunItemsBetween)(db, id, after, last);
      const letters = Buffer.alloc(Math.max(0, last - after), 'p');
      for (const { position, shown } of begun)
        letters[position - after - 1] = (OWN_LETTERS[shown] ?? shown).charCodeAt(0);
      return {
        first: after + 1,
        states: letters.toString(),
        merged: await mergedItems(db, job, after, last),
        next: last < total ? String(last) : undefined,
      };
    },
  }),
  route({
    id: 'getJobHistory',
    method: 'GET',
    path: '/v1/jobs/:id/history',
    summary: "Get a job's throughput and spend over time",
    agents: 'job',
    query: z.object({
      intervals: z.coerce.number().int().min(2).max(1000).default(60).describe('At most this many'),
    }),
    response: jobHistory,
    handle: async ({ store: { db } }, { params: { id }, query }) =>
      historyOf(db, found(await findJob(db, id), 'job', id), query.intervals),
  }),
  route({
    id: 'getJobFailures',
    method: 'GET',
    path: '/v1/jobs/:id/failures',
    summary: "Group a job's failed items by cause and message",
    agents: 'job',
    response: jobFailures,
    async handle({ store: { db } }, { params: { id } }) {
      const job = found(await findJob(db, id), 'job', id);
      const failed = isParent(job)
        ? await shownItems(db, job, { shownAs: 'failed', most: MOST_GROUPED })
        : await firstFailedItems(db, id, MOST_GROUPED);
      const groups = groupFailures(failed.map(viewItem))
        .slice(0, MOST_GROUPS)
        .map(({ cause, step, message, items }) => ({
          cause,
          step,
          description: CAUSES[cause],
          message,
          count: items.length,
          examples: items.slice(0, EXAMPLES).map(({ position, key }) => ({ position, key })),
        }));
      const total = failed.length < MOST_GROUPED ? failed.length : (await viewJob(db, job)).counts.failed;
      return { groups, omitted: groups.reduce((left, { count }) => left - count, total) };
    },
  }),
  route({
    id: 'getJobDrift',
    method: 'GET',
    path: '/v1/jobs/:id/drift',
    summary: "Get the changes to a job's file and base that a retry would run without",
    agents: 'job',
    response: jobDrift,
    handle: async (api, { params: { id } }) =>
      driftOf(api, found(await findJob(api.store.db, id), 'job', id)),
  }),
  route({
    id: 'getJobPatterns',
    method: 'GET',
    path: '/v1/jobs/:id/patterns',
    summary: "Group a job's items by like change, up to 10,000 at a time",
    agents: 'job',
    query: z.object({
      after: z.coerce
        .number()
        .int()
        .min(0)
        .max(2 ** 31 - 1)
        .default(0)
        .describe('The `next` of the page before'),
    }),
    response: jobPatterns,
    handle: async (api, { params: { id }, query: { after }, signal }) =>
      findPatterns(api, found(await findJob(api.store.db, id), 'job', id), after, signal),
  }),
  route({
    id: 'getItem',
    method: 'GET',
    path: '/v1/jobs/:id/items/:position',
    summary: 'Get an item of a job',
    agents: 'job',
    params: byId.extend({ position: z.coerce.number().int().positive() }),
    response: itemView,
    async handle({ store: { db } }, { params: { id, position } }) {
      return viewItem((await itemAt(db, found(await findJob(db, id), 'job', id), position)).shown);
    },
  }),
];
