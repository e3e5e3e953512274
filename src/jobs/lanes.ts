// The sliding window: which item a lane runs next, and which lanes a job needs.
import { newId } from '../store/ids.js';
import { countItems, updateItem, type Item } from '../store/items.js';
import { getJob, type Job } from '../store/jobs.js';
import { fromJson, toJson } from '../store/json.js';
import { wakeJob } from '../store/outbox.js';
import type { Db, Tx } from '../store/store.js';

/** The lane's running item, or else the next one for it. Without one the lane is closed, and the job hears of it. */
export async function nextItem(tx: Tx, laneId: string): Promise<string | undefined> {
  const { db } = tx;
  const lane = await db
    .updateTable('lanes')
    .set({ begun: 1 })
    .where('id', '=', laneId)
    .returningAll()
    .executeTakeFirst();
  if (!lane) return undefined;
  const job = await getJob(db, lane.jobId);
  const own = await db
    .selectFrom('items')
    .selectAll()
    .where('jobId', '=', job.id)
    .where('status', 'in', mayResume(job) ? ['running', 'ready'] : ['running'])
    .where('lane', '=', lane.slot)
    .execute();
  const running = own.find(({ status }) => status === 'running');
  if (running) return running.id;

  const item = own[0] ?? (lane.slot < job.concurrency ? (await startable(db, job, 1))[0] : undefined);
  if (item) {
    await admit(tx, job, item, lane.slot);
    return item.id;
  }
  await db.deleteFrom('lanes').where('id', '=', laneId).execute();
  await wakeJob(tx, job);
  return undefined;
}

/** Adds the lanes that have work and no workflow. Returns all that have yet to begin, so a retry gets them too. */
export async function openLanes({ db }: Tx, job: Job): Promise<{ unbegun: string[]; count: number }> {
  const lanes = await db.selectFrom('lanes').selectAll().where('jobId', '=', job.id).execute();
  const taken = new Set(lanes.map(({ slot }) => slot));
  const ready = db
    .selectFrom('items')
    .select('lane')
    .distinct()
    .where('jobId', '=', job.id)
    .where('status', '=', 'ready');
  const awaited = mayResume(job) ? (await ready.execute()).map(({ lane }) => lane ?? 0) : [];
  const free = Array.from({ length: job.concurrency }, (_, slot) => slot).filter((slot) => !taken.has(slot));
  const needed = free.slice(0, (await startable(db, job, free.length)).length);
  const added = [...new Set([...awaited, ...needed])]
    .filter((slot) => !taken.has(slot))
    .map((slot) => ({ id: newId('lane'), jobId: job.id, slot, host: job.host, begun: 0 }));
  if (added.length > 0) await db.insertInto('lanes').values(added).execute();
  const all = [...lanes, ...added];
  return { unbegun: all.filter(({ begun }) => !begun).map(({ id }) => id), count: all.length };
}

/** A cancelled job's items come back too, to save their work and end. */
function mayResume(job: Job): boolean {
  return job.status === 'running' || job.cancelling === 1;
}

async function startable(db: Db, job: Job, most: number): Promise<Item[]> {
  const { canary, maxWaiting } = fromJson(job.spec);
  if (job.status !== 'running' || job.cancelling || (await countItems(db, job.id, 'waiting')) >= maxWaiting)
    return [];
  return db
    .selectFrom('items')
    .selectAll()
    .where('jobId', '=', job.id)
    .where('status', '=', 'pending')
    .where('position', '<=', canary === undefined || job.canaryPassed ? job.total : canary)
    .orderBy('position')
    .limit(most)
    .execute();
}

async function admit(tx: Tx, job: Job, item: Item, lane: number): Promise<void> {
  const state = fromJson(item.state);
  const deadline = Date.now() + (state.away?.timeLeftMs ?? fromJson(job.spec).timeoutMs);
  const begun = { ...state, startedAt: state.startedAt ?? Date.now() };
  // One that comes back has less than a whole timeout left, so the job's timer may be set too late for it.
  if (state.away) await wakeJob(tx, job);
  await updateItem(tx, item.id, {
    status: 'running',
    version: item.version + 1,
    lane,
    woken: 0,
    deadline,
    state: toJson(begun),
  });
}
