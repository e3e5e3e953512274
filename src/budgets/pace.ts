// When a request may start. Each waiting request is promised a time of its own, so none has to poll, and
// they do not all come back at once.
import { parseModelName } from '../models/model-name.js';
import { findPromisedStart } from '../store/holds.js';
import { providerState, saveProviderState } from '../store/models.js';
import { lock } from '../store/scopes.js';
import type { Tx } from '../store/store.js';
import type { ProviderState } from '../store/tables/models.js';
import type { Parked } from '../workflows/protocol.js';
import { waitFor, type Requester } from './holds.js';

const FIRST_GAP_MS = 200;
const LEAST_GAP_MS = 20;
/**
 * A start time that was missed by more than this is given anew. Otherwise, after a time with no worker, all would start
 * at once.
 */
const LATE_MS = 5000;
/** Without a request for this long, a provider counts as recovered. */
const QUIET_MS = 1000;

export function explainHoldUp(provider: string): string {
  return `Requests to ${provider} are held back, since it is busy or at its limit.`;
}

export function isCalm({ nextStart }: ProviderState): boolean {
  return Date.now() > nextStart + QUIET_MS;
}

/** Holds back every session's requests to this model's provider. */
export async function backOff(tx: Tx, model: string, pauseMs: number): Promise<void> {
  const { provider } = parseModelName(model);
  lock(tx, 'provider', provider);
  const state = await providerState(tx.db, provider);
  const backedOffAt = Date.now();
  const notBefore = Math.max(state.notBefore, backedOffAt + Math.ceil(pauseMs));
  await saveProviderState(tx, {
    ...state,
    backedOffAt,
    notBefore,
    nextStart: notBefore,
    busyModel: model,
    gapMs: FIRST_GAP_MS,
  });
}

/** Undefined if the request may start now. */
export async function awaitStart(
  tx: Tx,
  requester: Requester,
  provider: string,
  perMinute: number = Infinity,
): Promise<Parked | undefined> {
  const state = await providerState(tx.db, provider);
  const startAt = (await promisedStart(tx, requester, state)) ?? (await promiseStart(tx, state, perMinute));
  return startAt <= Date.now() ? undefined : waitFor(tx, requester, provider, startAt);
}

async function promisedStart(
  { db }: Tx,
  { key }: Requester,
  state: ProviderState,
): Promise<number | undefined> {
  const waiter = await findPromisedStart(db, key, state, Date.now() - LATE_MS);
  return waiter?.startAt ?? undefined;
}

async function promiseStart(tx: Tx, state: ProviderState, perMinute: number): Promise<number> {
  const startAt = Math.max(Date.now(), state.nextStart);
  const gap = isCalm(state) ? 0 : state.gapMs;
  // The gap narrows with each request, and closes once nobody has to wait.
  const gapMs = Math.max(Math.floor(gap * 0.9), startAt > Date.now() ? Math.min(gap, LEAST_GAP_MS) : 0);
  const nextStart = startAt + Math.max(gap, Math.ceil(60_000 / perMinute));
  await saveProviderState(tx, { ...state, gapMs, nextStart });
  return startAt;
}
