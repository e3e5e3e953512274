import { z } from 'zod';
import { variableFor } from '../../config/tuning.js';
import {
  byId,
  next,
  numberedPage,
  order,
  paged,
  timedCursor,
  timedPage,
  wait as waitMs,
} from '../../contract/basics.js';
import {
  ITEM_STATUSES,
  itemView,
  jobChanges,
  jobRequest,
  jobView,
  retryRequest,
  type JobView,
} from '../../contract/jobs.js';
import { metadataFilter } from '../../contract/metadata.js';
import { InputError } from '../../errors/input-error.js';
import { cancelJob, changeJob, pauseByHand, resumeJob, retryJob } from '../../jobs/control.js';
import { requireWhole } from '../../jobs/repos/check.js';
import { itemAt, shownItemsPage } from '../../jobs/repos/items.js';
import { retryRepos } from '../../jobs/repos/retry.js';
import { submitRepos } from '../../jobs/repos/submit.js';
import { diffOfItem, flagsFor } from '../../jobs/requests.js';
import { submitJob, type JobSubmission } from '../../jobs/submit.js';
import { viewItem, viewJob } from '../../jobs/views.js';
import { FALLBACK_MS } from '../../store/change-feed.js';
import { found } from '../../store/errors.js';
import { isParent } from '../../store/job-repos.js';
import { findJob, type Job } from '../../store/jobs.js';
import { itemsPage, jobsPage } from '../../store/lists.js';
import type { Db, Store, Tx } from '../../store/store.js';
import { addSubmitter } from '../../store/submitters.js';
import { topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import { derivedId, newId } from '../../text/ids.js';
import type { Caller } from '../access/caller.js';
import { reviewJobAction } from '../access/job-limits.js';
import { limitFlags } from '../access/limits.js';
import { keepShell, prepareRenewal, shellOf } from '../job-renewal.js';
import { requireRoom } from '../require-room.js';
import { route, type Api, type Route } from '../route.js';

/** Room for a million items. */
const MOST_JOB_BYTES = 256 * 1024 * 1024;

export const jobRoutes: Route[] = [
  route({
    id: 'submitJob',
    method: 'POST',
    path: '/v1/jobs',
    summary: 'Start a job',
    // Not for agents, since its own commands are run without asking.
    keyed: true,
    body: jobRequest,
    maxBytes: MOST_JOB_BYTES,
    response: jobView,
    async handle(api, { body, once, caller }) {
      const { spec, items = [], repos, key, env, metadata, trust, settingsFile } = body;
      const earlier = await once.earlier<string>();
      if (earlier !== undefined) return show(api, earlier);
      if (items.length > 0 === (repos !== undefined))
        throw new InputError(
          'A job takes `items` or `repos`. With `repos`, `spec.items` says how to list them.',
        );
      const { maxJobItems } = api.tuning;
      if (items.length > maxJobItems) {
        throw new InputError(
          `There are ${items.length} items, and the limit is ${maxJobItems} (${variableFor('maxJobItems')}).`,
        );
      }
      // Loading takes many commits. With the id derived from the key, a repeat finishes the same job.
      const seed = key ?? once.key;
      // A trial leaves its key free for the real run.
      const id = seed === undefined ? newId('job') : derivedId('job', spec.trial ? `trial\0${seed}` : seed);
      const known = await findJob(api.store.db, id);
      const isRepeat = known !== undefined && known.status !== 'loading';
      if (!isRepeat) requireRoom(api);
      const shell = shellOf(env, caller);
      const submission: JobSubmission = {
        id,
        items,
        shell,
        submitter: caller.name,
        metadata,
        keep: (settings) => keepShell(api, shell, settings),
        spec: { ...spec, repoColumns: undefined },
        flags: flagsFor(spec, { trust, settingsFile }),
      };
      await (repos ? submitRepos(api, submission, repos) : submitJob(api, submission));
      return show(api, isRepeat ? id : await once.write(async () => id));
    },
  }),
  route({
    id: 'listJobs',
    method: 'GET',
    path: '/v1/jobs',
    summary: 'List jobs',
    agents: 'scoped',
    query: z.object({ ...timedPage, order: order.default('newest'), metadata: metadataFilter }),
    response: z.object({ jobs: z.array(jobView), next }),
    async handle({ store: { db } }, { query, caller: { agent } }) {
      const fetched = await jobsPage(db, { ...query, owner: agent?.owner });
      const { rows, ...more } = paged(fetched, query.limit, timedCursor);
      return { jobs: await Promise.all(rows.map((job) => viewJob(db, job))), ...more };
    },
  }),
  route({
    id: 'getJob',
    method: 'GET',
    path: '/v1/jobs/:id',
    summary: 'Get a job, or wait for it to end or pause',
    agents: 'job',
    query: z.object({ wait: waitMs.describe('Milliseconds') }),
    response: jobView,
    async handle(api, { params: { id }, query: { wait }, signal }) {
      if (wait > 0) await awaitRest(api.store, id, wait, signal);
      return show(api, id);
    },
  }),
  route({
    id: 'listItems',
    method: 'GET',
    path: '/v1/jobs/:id/items',
    summary: "List a job's items, in order",
    agents: 'job',
    query: z.object({
      ...numberedPage,
      status: z.enum(ITEM_STATUSES).optional(),
      key: z.string().optional(),
      search: z.string().max(200).optional().describe('Words that the key must all have'),
      before: z.coerce
        .number()
        .int()
        .positive()
        .max(2 ** 31 - 1)
        .optional()
        .describe('A position. Lists earlier items, the nearest first; `next` is then the next `before`'),
      merged: z.stringbool().optional().describe('Whether the base has its change by now'),
    }),
    response: z.object({ items: z.array(itemView), next }),
    async handle({ store: { db } }, { params: { id }, query }) {
      const job = await requireJob(db, id);
      const fetched = await (isParent(job) ? shownItemsPage(db, job, query) : itemsPage(db, id, query));
      const { rows, ...more } = paged(fetched, query.limit, ({ position }) => String(position));
      return { items: rows.map(viewItem), ...more };
    },
  }),
  route({
    id: 'getItemDiff',
    method: 'GET',
    path: '/v1/jobs/:id/items/:position/diff',
    summary: 'Get what an item landed, or else the work that was kept of it',
    agents: 'job',
    params: byId.extend({ position: z.coerce.number().int().positive() }),
    response: z.object({ diff: z.string() }),
    async handle(api, { params: { id, position } }) {
      const job = await requireJob(api.store.db, id);
      const { owner, item } = await itemAt(api.store.db, job, position);
      return { diff: await diffOfItem(api, owner, item) };
    },
  }),
  action(
    'pause',
    'Start no more items',
    z.strictObject({}),
    (_body, _api, _job, { name, agent }) =>
      (tx, job) =>
        pauseByHand(tx, job, agent && name),
  ),
  action('resume', 'Let a paused job go on', jobChanges, (limits, api, { host }) => {
    requireRoom(api, host);
    return (tx, job) => resumeJob(tx, job, limits);
  }),
  action(
    'change',
    "Change a job's concurrency or budget",
    jobChanges,
    (limits) => (tx, job) => changeJob(tx, job, limits),
  ),
  action('cancel', 'Stop a job; what has landed stays', z.strictObject({}), () => cancelJob),
  action('retry', 'Run the failed items again', retryRequest, async (given, api, before, caller) => {
    requireRoom(api, before.host);
    const renewal = await prepareRenewal(api, before, given, caller);
    return async (tx, job) => {
      await addSubmitter(tx, job.id, caller.name);
      await (isParent(job) ? retryRepos : retryJob)(tx, job, renewal, given.resume);
    };
  }),
];

type Act = (tx: Tx, job: Job) => Promise<void>;

/** `prepare` runs before the transaction, so it may ask a host. */
function action<Body extends z.ZodObject>(
  name: string,
  summary: string,
  body: Body,
  prepare: (body: z.output<Body>, api: Api, job: Job, caller: Caller) => Act | Promise<Act>,
): Route {
  return route({
    id: `${name}Job`,
    keyed: true,
    method: 'POST',
    path: `/v1/jobs/:id/${name}`,
    summary,
    agents: 'job',
    body,
    response: jobView,
    async handle(api, { params: { id }, body: asked, caller, once }) {
      limitFlags(caller, asked);
      if (!(await once.earlier<boolean>())) {
        const act = await prepare(asked, api, requireWhole(await requireJob(api.store.db, id)), caller);
        await once.write(async (tx) => {
          const job = await requireJob(tx.db, id);
          await act(tx, job);
          await reviewJobAction(tx, job, caller);
          return true;
        });
      }
      return show(api, id);
    },
  });
}

async function requireJob(db: Db, id: string): Promise<Job> {
  return found(await findJob(db, id), 'job', id);
}

async function show({ store: { db } }: Api, id: string): Promise<JobView> {
  return viewJob(db, await requireJob(db, id));
}

async function awaitRest(store: Store, id: string, timeoutMs: number, signal: AbortSignal): Promise<void> {
  const { parentId } = await requireJob(store.db, id);
  const isAtRest = async (): Promise<true | undefined> =>
    (await requireJob(store.db, id)).status !== 'running' || undefined;
  // The job of one repository among many has no events of its own, and pauses with its parent.
  const topics = [id, parentId ?? id].map((job) => topic('job.changed', job));
  const lookAgainMs = parentId === null ? undefined : FALLBACK_MS;
  await watchStore(store, isAtRest, { topics, timeoutMs, signal, lookAgainMs });
}
