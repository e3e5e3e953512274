// A lane runs a job's items one after another, in one worktree. A job has up to `concurrency` lanes. This file
// chooses each lane's next item, and which lanes to open on which hosts.
import {
  actionPosition,
  countItems,
  findItem,
  itemId,
  itemsWith,
  OPEN_STATUSES,
  updateItem,
  type Item,
} from '../store/items.js';
import { getJob, type Job } from '../store/jobs.js';
import { fromJson, toJson } from '../store/json.js';
import {
  awaitedLanes,
  beginLane,
  claimPendingItems,
  deleteLane,
  insertLanes,
  itemsInLane,
  itemsWithoutLane,
  lanesOf,
  pendingItems,
} from '../store/lanes.js';
import { post, wakeJob } from '../store/outbox.js';
import { openReplays } from '../store/replays.js';
import { lock, needTree, sharesTree } from '../store/scopes.js';
import type { Db, Tx } from '../store/store.js';
import type { LanesTable } from '../store/tables/jobs.js';
import { newId, shortDigest } from '../text/ids.js';
import { rosterOf, type Roster } from './hosts/roster.js';
import { roomInParent } from './repos/room.js';
import { mayRunNow, startableReplays } from './rebuild/order.js';

type Seat = Pick<LanesTable, 'slot' | 'host'>;

/** Gives the lane an item, unless it has one. Without one the lane is closed, the job hears of it, and this is false. */
export async function fillLane(tx: Tx, laneId: string): Promise<boolean> {
  const { db } = tx;
  const [lane] = await beginLane(tx, laneId);
  if (!lane) return false;
  const job = await getJob(db, lane.jobId);
  if (dependsOnOtherLanes(job)) needTree(tx);
  const own = await itemsInLane(db, job.id, lane.slot, mayResume(job) ? ['running', 'ready'] : ['running']);
  if (own.some(({ status }) => status === 'running')) return true;

  const ready =
    job.heldBy === null
      ? own.filter((it) => mayRunNow(job, it))
      : (await readyAction(db, job)).filter((it) => it.lane === lane.slot);
  const item = await choose(tx, job, lane, ready);
  if (item) {
    lock(tx, 'item', item.id);
    await admit(tx, job, item, lane);
    return true;
  }
  await deleteLane(tx, laneId);
  await wakeJob(tx, job);
  return false;
}

/** Whether what a lane may take rests on what the others have taken, beyond that no two take the same item. */
function dependsOnOtherLanes(job: Job): boolean {
  return job.parentId !== null || job.heldBy !== null || job.rebuild !== null || isSetupUnproven(job);
}

function isSetupUnproven(job: Job): boolean {
  const { setup } = fromJson(job.spec);
  return setup !== undefined && job.provenSetup !== shortDigest(setup);
}

/** In a pool, a lane also closes so that its slot can open on another host. */
async function choose(tx: Tx, job: Job, lane: Seat, ready: Item[]): Promise<Item | undefined> {
  const { db } = tx;
  const roster = await rosterOf(db, job);
  const awaited = ready.filter(({ host }) => roster.keepers.includes(host ?? job.host));
  if (awaited.length > 0) return awaited.find(({ host }) => (host ?? job.host) === lane.host);
  if (lane.slot >= job.concurrency || !roster.takers.includes(lane.host)) return undefined;
  if (!(await roomInParent(db, job)).takesNewItems) return undefined;
  if (roster.takers.length > 1) {
    const lanes = await lanesOf(db, job.id);
    if (load(lanes, lane.host) > load(lanes, idlest(lanes, roster)) + 1) return undefined;
  }
  return (await startable(db, job, 1, sharesTree(tx)))[0];
}

/**
 * Adds the lanes that have work and no workflow. Those of a pool are started through the outbox, each on its host.
 * For any other job it returns every lane that has yet to begin, so a retried activity returns them again.
 */
export async function openLanes(tx: Tx, job: Job): Promise<{ unbegun: string[]; count: number }> {
  const { db } = tx;
  const lanes = await lanesOf(db, job.id);
  const roster = await rosterOf(db, job);
  const seats: Seat[] = [...lanes];
  const taken = new Set(lanes.map(({ slot }) => slot));

  const free = Array.from({ length: job.concurrency }, (_, slot) => slot).filter((slot) => !taken.has(slot));
  for (const { lane: slot, host } of await lanesWantedBack(db, job)) {
    if (slot === null || taken.has(slot) || !roster.keepers.includes(host ?? job.host)) continue;
    seats.push({ slot, host: host ?? job.host });
    taken.add(slot);
  }
  const room = await roomInParent(db, job);
  const wanted =
    roster.takers.length > 0 && room.takesNewItems ? (await startable(db, job, free.length)).length : 0;
  for (const slot of free.slice(0, wanted))
    if (!taken.has(slot)) seats.push({ slot, host: idlest(seats, roster) });

  const added = seats
    .slice(lanes.length, lanes.length + Math.max(0, room.lanes))
    .map((seat) => ({ ...seat, id: newId('lane'), jobId: job.id, begun: 0 }));
  if (added.length > 0) await insertLanes(tx, added);
  const all = [...lanes, ...added];
  if (job.pool === null)
    return { unbegun: all.filter(({ begun }) => !begun).map(({ id }) => id), count: all.length };
  for (const { id, host } of added) await post(tx, host, { action: 'start', workflow: 'lane', id });
  return { unbegun: [], count: all.length };
}

async function lanesWantedBack(db: Db, job: Job): Promise<Pick<Item, 'lane' | 'host'>[]> {
  if (job.heldBy !== null) return readyAction(db, job);
  if (job.rebuild !== null && mayResume(job))
    return (await openReplays(db, job.id)).filter(({ status }) => status === 'ready');
  return mayResume(job) ? awaitedLanes(db, job.id) : [];
}

/** While an action holds the job, only its own item gets a lane. It does so in a paused job too. */
async function readyAction(db: Db, { id, heldBy }: Job): Promise<Item[]> {
  const item = heldBy === null ? undefined : await findItem(db, itemId(id, actionPosition(heldBy)));
  return item?.status === 'ready' ? [item] : [];
}

function load(seats: Seat[], host: string): number {
  return seats.filter((seat) => seat.host === host).length;
}

function idlest(seats: Seat[], { takers }: Roster): string {
  return takers.reduce((best, host) => (load(seats, host) < load(seats, best) ? host : best));
}

/** A cancelled job's items come back too, to save their work and end. */
function mayResume(job: Job): boolean {
  return job.status === 'running' || job.cancelling === 1;
}

/**
 * The items that any lane may take: first those that a host has given up, then new ones. `claims` is for a write beside
 * which other lanes are choosing too.
 */
export async function startable(db: Db, job: Job, most: number, claims: boolean = false): Promise<Item[]> {
  const { canary, maxWaiting } = fromJson(job.spec);
  if (job.heldBy !== null) return (await readyAction(db, job)).filter(({ lane }) => lane === null);
  if (job.rebuild !== null) return startableReplays(db, job, most);

  const homeless =
    job.pool !== null && mayResume(job) ? await itemsWithoutLane(db, job.id, most, claims) : [];
  if (homeless.length >= most) return homeless;
  if (job.status !== 'running' || job.cancelling || (await countItems(db, job.id, 'waiting')) >= maxWaiting)
    return homeless;
  // A broken `setup` should fail once, not in every lane.
  const isUnproven = isSetupUnproven(job);
  if (isUnproven && (await isSettingUp(db, job))) return homeless;
  const last = canary === undefined || job.canaryPassed ? job.total : canary;
  const fresh = await (claims ? claimPendingItems : pendingItems)(
    db,
    job.id,
    last,
    isUnproven ? Math.min(most, 1) : most,
  );
  return [...homeless, ...fresh].slice(0, most);
}

/** An item that is past `setup` says nothing of a new one, and it may wait for a person for days. */
async function isSettingUp(db: Db, job: Job): Promise<boolean> {
  const open = await itemsWith(db, job.id, OPEN_STATUSES);
  return open.some(({ state }) => ['start', 'setup'].includes(fromJson(state).phase));
}

async function admit(tx: Tx, job: Job, item: Item, { slot, host }: Seat): Promise<void> {
  const state = fromJson(item.state);
  const deadline = Date.now() + (state.away?.timeLeftMs ?? fromJson(job.spec).timeoutMs);
  const begun = { ...state, startedAt: state.startedAt ?? Date.now() };
  // An item that resumes has less than a whole timeout left, so the job's timer may be set too late for it.
  if (state.away) await wakeJob(tx, job);
  await updateItem(tx, item.id, {
    status: 'running',
    version: item.version + 1,
    lane: slot,
    host: job.pool === null ? null : host,
    woken: 0,
    deadline,
    state: toJson(begun),
  });
}
