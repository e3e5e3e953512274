// The journal makes retries safe: work is claimed before it begins, and a claim ends only with its owner.
import { setTimeout as sleep } from 'node:timers/promises';
import { bootId, identify, isAlive, type ProcessIdentity } from '../processes/identity.js';
import { inBatches } from './batches.js';
import { fromJson, toJson } from './json.js';
import { changeRows, firstRow, sendChange } from './precompiled.js';
import { change, insertInto, updateBy } from './queries.js';
import type { Scope } from './scopes.js';
import type { Db, Store, Tx } from './store.js';
import type { JournalTable } from './tables/calls.js';

export interface Attempt {
  /** An earlier attempt began this work and left no outcome. */
  isRetry: boolean;
  begunBeforeReboot: boolean;
  intent: unknown;
  /** @throws if another attempt has taken over. */
  recordIntent(intent: unknown): Promise<void>;
}

export interface ClaimName {
  key: string;
  /** Of the claim's writes. It must be the same on every attempt, so that a process makes them in order. */
  scope?: Scope;
}

export interface ClaimedWork<T> extends ClaimName {
  /** Looks for the outcome, in the claim's own transaction. If there is one, `work` is not called. */
  recorded(db: Db): Promise<T | undefined>;
  /**
   * Runs in the transaction of a claim that finds no earlier one, ahead of `recorded`. True says that there is no outcome
   * to look for. If there is one, it must change nothing.
   */
  onFirstClaim?(tx: Tx): Promise<boolean>;
  /** Runs in the claim's transaction, when the claim is taken from an owner that died with it. */
  onTakeOver?(tx: Tx): Promise<void>;
  /** A supervisor holds the real claim, so a live owner need not be waited for, until it records an intent. */
  supervised?: boolean;
  /** The work has no effects, so its claim need not outlive a power cut. */
  harmless?: boolean;
  /** Must store its outcome where `recorded` finds it. */
  work(attempt: Attempt): Promise<T>;
  /** Whether `work` that ends so has removed its entry, which spares a look for a claim to release. */
  hasRemovedEntry?(outcome: T): boolean;
}

type Claim<T> =
  { state: 'recorded'; outcome: T } | { state: 'held' } | { state: 'won'; earlier?: JournalTable };

const self = toJson(identify(process.pid) as ProcessIdentity);
const heldHere = new Set<string>();
/** Claims that `writeAndClaim` has made, and that no work has taken up yet. */
const madeAhead = new Map<string, ClaimName>();
const toRelease = new Set<string>();
const RELEASE_AGAIN_MS = 500;

export const findEntry = firstRow((db, key: string) =>
  db.selectFrom('journal').selectAll().where('key', '=', key),
);
/** Call it in the transaction that stores the work's outcome elsewhere. */
export const removeEntry = sendChange((db, key: string) => db.deleteFrom('journal').where('key', '=', key));
const insertEntry = changeRows((db, entry: Pick<JournalTable, 'key' | 'owner' | 'firstBoot'>) =>
  db
    .insertInto('journal')
    .values(entry)
    .onConflict((conflict) => conflict.doNothing()),
);

/** Does the work under its claim, or waits for whichever living attempt holds the claim, however long that takes. */
export async function underClaim<T>(store: Store, job: ClaimedWork<T>): Promise<T> {
  for (let pause = 10; ; pause = Math.min(pause * 2, 250)) {
    if (!heldHere.has(job.key)) {
      heldHere.add(job.key);
      try {
        const claim: Claim<T> = madeAhead.delete(job.key)
          ? { state: 'won' }
          : await store.write((tx) => tryClaim(tx, job), job.scope);
        if (claim.state === 'recorded') return claim.outcome;
        if (claim.state === 'won') return await workThenRelease(store, job, claim.earlier);
      } catch (error) {
        void releaseWhenPossible(store, job);
        throw error;
      } finally {
        heldHere.delete(job.key);
      }
    }
    await sleep(pause);
  }
}

/**
 * Makes a write and, if that says so, claims the harmless work that follows it, which spares that claim a write of its
 * own. Call `dropUnusedClaims` afterwards, in case the work does not follow after all.
 */
export async function writeAndClaim(
  store: Store,
  claim: ClaimName,
  write: (tx: Tx) => Promise<boolean>,
): Promise<void> {
  const { key, scope } = claim;
  try {
    const isClaimed = await store.write(async (tx) => (await write(tx)) && insertOwnEntry(tx, key), scope);
    if (isClaimed && !heldHere.has(key)) madeAhead.set(key, claim);
  } catch (error) {
    void releaseWhenPossible(store, claim);
    throw error;
  }
}

/** Of those that `writeAndClaim` has made with keys that begin so. Other processes would wait for them. */
export async function dropUnusedClaims(store: Store, prefix: string): Promise<void> {
  for (const [key, claim] of [...madeAhead].filter(([one]) => one.startsWith(prefix))) {
    if (!madeAhead.delete(key)) continue;
    await store
      .write(async (tx) => {
        tx.maySyncLater = true;
        if (!heldHere.has(key)) await removeIfOwn(tx, key);
      }, claim.scope)
      .catch(() => void releaseWhenPossible(store, claim));
  }
}

function insertOwnEntry(tx: Tx, key: string): Promise<boolean> {
  return insertEntry(tx, { key, owner: self, firstBoot: bootId() });
}

const removeIfOwn = change((db, key: string) =>
  db.deleteFrom('journal').where('key', '=', key).where('owner', '=', self),
);

/** Waits while a living process holds the claim, without taking it. */
export async function untilReleased({ db }: Store, key: string): Promise<void> {
  for (;;) {
    const owner = fromJson((await findEntry(db, key))?.owner ?? null);
    if (!owner || !isAlive(owner)) return;
    await sleep(250);
  }
}

/**
 * A store that has failed may have kept the claim and refused its release. The retry may go to another process,
 * which would wait for as long as this one lives.
 */
async function releaseWhenPossible(store: Store, claim: ClaimName): Promise<void> {
  const { key, scope } = claim;
  if (toRelease.has(key)) return;
  // Asked in the transaction, since a new attempt in this process has the same owner.
  const releaseIfIdle = async (tx: Tx): Promise<void> => {
    if (heldHere.has(key)) throw new Error(`${key} is in use again`);
    await changeIfOwn(tx, key, { owner: null });
  };
  toRelease.add(key);
  await sleep(RELEASE_AGAIN_MS, undefined, { ref: false });
  toRelease.delete(key);
  try {
    if ((await findEntry(store.db, key))?.owner === self) await store.write(releaseIfIdle, scope);
  } catch {
    void releaseWhenPossible(store, claim);
  }
}

async function tryClaim<T>(tx: Tx, job: ClaimedWork<T>): Promise<Claim<T>> {
  tx.maySyncLater = job.harmless;
  const isFirst = await insertOwnEntry(tx, job.key);
  if (isFirst && (await job.onFirstClaim?.(tx))) return { state: 'won' };
  const outcome = await job.recorded(tx.db);
  if (outcome !== undefined) {
    if (isFirst) await removeEntry(tx, job.key);
    return { state: 'recorded', outcome };
  }
  if (isFirst) return { state: 'won' };
  const earlier = (await findEntry(tx.db, job.key)) as JournalTable;
  const mustWait = !job.supervised || earlier.intent !== null;
  if (earlier.owner !== null && earlier.owner !== self) {
    if (!isAlive(fromJson(earlier.owner))) await job.onTakeOver?.(tx);
    else if (mustWait) return { state: 'held' };
  }
  await updateEntry(tx, job.key, { owner: self });
  return { state: 'won', earlier };
}

async function workThenRelease<T>(store: Store, job: ClaimedWork<T>, earlier?: JournalTable): Promise<T> {
  const attempt: Attempt = {
    isRetry: earlier !== undefined,
    begunBeforeReboot: earlier !== undefined && earlier.firstBoot !== bootId(),
    intent: fromJson(earlier?.intent ?? null),
    async recordIntent(intent) {
      if (!(await changeOwnEntry(store, job, { intent: toJson(intent) }))) {
        throw new Error(`Another attempt has taken over ${job.key}`);
      }
      attempt.intent = intent;
    },
  };
  let isRemoved = false;
  try {
    const outcome = await job.work(attempt);
    isRemoved = job.hasRemovedEntry?.(outcome) ?? false;
    return outcome;
  } finally {
    // Work that ends well has removed its entry. Otherwise a living owner would keep other processes waiting.
    if (!isRemoved && (await findEntry(store.db, job.key))?.owner === self)
      await changeOwnEntry(store, job, { owner: null });
  }
}

function changeOwnEntry(
  store: Store,
  { key, scope }: ClaimName,
  changes: Partial<JournalTable>,
): Promise<boolean> {
  return store.write((tx) => changeIfOwn(tx, key, changes), scope);
}

const changeIfOwn = changeRows((db, key: string, changes: Partial<JournalTable>) =>
  db.updateTable('journal').set(changes).where('key', '=', key).where('owner', '=', self),
);

export async function countCrashes(db: Db, key: string): Promise<number> {
  return (await findEntry(db, key))?.crashes ?? 0;
}

export async function setCrashes(tx: Tx, key: string, crashes: number): Promise<void> {
  tx.maySyncLater = true;
  await changeIfOwn(tx, key, { crashes });
}

/** Does work whose outcome has no other home, and keeps that outcome in the journal for every later attempt. */
export async function journaled<T>(
  store: Store,
  name: string | ClaimName,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  const claim = typeof name === 'string' ? { key: name } : name;
  const { value } = await underClaim<{ value: unknown }>(store, {
    ...claim,
    recorded: async (db) => fromJson((await findEntry(db, claim.key))?.outcome ?? null),
    async work(attempt) {
      const outcome = { value: (await work(attempt)) as unknown };
      await changeOwnEntry(store, claim, { owner: null, intent: null, outcome: toJson(outcome) });
      return outcome;
    },
  });
  return value as T;
}

export async function journalKeys(db: Db): Promise<string[]> {
  return (await db.selectFrom('journal').select('key').execute()).map(({ key }) => key);
}

export async function removeJournalEntries({ db }: Tx, keys: readonly string[]): Promise<void> {
  for (const batch of inBatches(keys)) await db.deleteFrom('journal').where('key', 'in', batch).execute();
}

export const updateEntry = updateBy('journal', 'key');
export const insertJournalEntry = insertInto('journal');
