// A hold reserves part of a budget, or a place among a provider's requests in flight. It ends with the process that
// made it: on this host we check that the process lives, and for another host the hold is a lease that expires.
import { identify, isAlive, type ProcessIdentity } from '../processes/identity.js';
import type { Service } from '../runtime/service.js';
import { inBatches } from '../store/batches.js';
import { storeTime } from '../store/clock.js';
import {
  countWaiters,
  deleteHolds,
  holdsOn,
  insertHold,
  renewHolds,
  saveWaiter,
  stopWaiting,
  takeWaiters,
  waitersForRelease,
} from '../store/holds.js';
import { fromJson, toJson } from '../store/json.js';
import { wake, wakeInPlace } from '../store/outbox.js';
import { lock } from '../store/scopes.js';
import type { Store, Tx } from '../store/store.js';
import type { Hold } from '../store/tables/models.js';
import { markChanged, topic } from '../store/topics.js';
import type { Parked } from '../workflows/protocol.js';
import type { Amount } from './budget.js';

const LEASE_MS = 60_000;
/** A dead process wakes nobody, so a waiter also looks by itself, after between one and two times this. */
const LOOK_AGAIN_MS = 3000;
/** Any waiter that looks finds the dead holds. So in a line of more than this, each looks less often. */
const SHORT_LINE = 50;
const LONG_LINE = 500;

const self = toJson(identify(process.pid) as ProcessIdentity);

/** Names a request. A retry has the same `key`. */
export interface Requester {
  key: string;
  turnId: string;
}

export async function addHold(
  tx: Tx,
  host: string,
  request: string,
  resource: string,
  amount: Amount,
): Promise<void> {
  const expiresAt = (await storeTime(tx.db)) + LEASE_MS;
  await insertHold(tx, { request, resource, ...amount, host, owner: self, expiresAt });
}

/** The holds that count. The others are deleted. */
export async function liveHolds({ db }: Tx, host: string, resource: string): Promise<Hold[]> {
  const [holds, now] = await Promise.all([holdsOn(db, resource), storeTime(db)]);
  const isLive = (hold: Hold): boolean =>
    hold.expiresAt > now && (hold.host !== host || hold.owner === self || isAlive(fromJson(hold.owner)));
  const dead = holds.filter((hold) => !isLive(hold));
  for (const { request } of dead) await deleteHolds(db, request);
  return holds.filter((hold) => !dead.includes(hold));
}

/** The requests in flight in this process. One write renews the leases of them all. */
const inFlight = new WeakMap<Store, { requests: Set<string>; renewal: NodeJS.Timeout }>();

export async function whileHolding<T>(
  { store, log }: Pick<Service, 'store' | 'log'>,
  request: string,
  work: Promise<T>,
): Promise<T> {
  const requests = inFlight.get(store)?.requests ?? new Set<string>();
  const renew = async (tx: Tx): Promise<void> => {
    const expiresAt = (await storeTime(tx.db)) + LEASE_MS;
    for (const batch of inBatches([...requests])) await renewHolds(tx, batch, expiresAt);
  };
  if (requests.size === 0) {
    const renewal = setInterval(() => {
      store.write(renew, {}).catch((error: unknown) => log.warn({ err: error }, 'holds were not renewed'));
    }, LEASE_MS / 3);
    inFlight.set(store, { requests, renewal });
  }
  requests.add(request);
  try {
    return await work;
  } finally {
    requests.delete(request);
    if (requests.size === 0) clearInterval(inFlight.get(store)?.renewal);
  }
}

export async function releaseHolds(tx: Tx, request: string): Promise<void> {
  const holds = await deleteHolds(tx.db, request);
  // So a request that is about to wait is either found below, or finds these holds gone.
  for (const { resource, tokens } of holds) if (tokens > 0) lock(tx, 'release', resource, 'shared');
  for (const { resource, tokens } of holds) if (tokens === 0) lock(tx, 'provider', resource);
  for (const { resource, tokens } of holds) {
    // A freed place among the requests in flight serves one waiter. A change in a budget may concern all of them.
    const waiters = await waitersForRelease(tx.db, resource, tokens === 0);
    for (const { requester } of waiters) await stopWaiting(tx, requester);
    await Promise.all(waiters.map((waiter) => wakeWaiter(tx, waiter, wakeInPlace)));
  }
}

/** For waiters that have no timer of their own. */
export async function wakeAll(tx: Tx, resource: string): Promise<void> {
  const waiters = await takeWaiters(tx, resource);
  for (const waiter of waiters) await wakeWaiter(tx, waiter, wake);
}

/** A step's request is parked in its turn's workflow, and a side request waits in place. */
function wakeWaiter(
  tx: Tx,
  { requester, turnId }: { requester: string; turnId: string },
  wakeTurn: typeof wakeInPlace,
): Promise<void> {
  markChanged(tx, topic('hold', requester));
  return wakeTurn(tx, turnId);
}

/** Parks until `startAt`, or without it until a hold on the resource is released. */
export async function waitFor(
  tx: Tx,
  { key, turnId }: Requester,
  resource: string,
  startAt: number | null = null,
): Promise<Parked> {
  const since = Date.now();
  // One that goes on waiting for a release keeps its place in the line.
  const changes = { resource, startAt, since: startAt === null ? undefined : since };
  await saveWaiter(tx, { requester: key, turnId, resource, since, startAt }, changes);
  if (startAt !== null) return { next: 'park', wakeAfterMs: startAt - since };
  const { count } = await countWaiters(tx.db, resource, LONG_LINE);
  const pauseMs = LOOK_AGAIN_MS * Math.max(1, count / SHORT_LINE);
  return { next: 'park', wakeAfterMs: Math.round(pauseMs * (1 + Math.random())) };
}
