// Every request passes here first: its budgets, a place among the requests in flight, then its time to start.
import { parseModelName } from '../models/model-name.js';
import { explainMissingPrice, ratesOf } from '../models/prices.js';
import type { TurnScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { isShared } from '../store/clock.js';
import { emit } from '../store/events.js';
import { stopWaiting } from '../store/holds.js';
import { standingOfRequest, totalsOf } from '../store/models.js';
import { lock } from '../store/scopes.js';
import type { Tx } from '../store/store.js';
import type { Account, Refusal } from './account.js';
import { accountsOf } from './accounts.js';
import { amountDemanded, amountSpent, FREE, roomFor, type Demand } from './budget.js';
import { addHold, liveHolds, releaseHolds, waitFor, type Requester } from './holds.js';
import { awaitStart, explainHoldUp, isCalm } from './pace.js';
import { payerOf } from './payer.js';
import type { Bill } from './usage.js';

/** The request may be made, with this much output at most. Settle it afterwards. */
export interface Cleared extends Room, Bill {
  key: string;
  /** It has a hold or a place in a line, which must end with it. */
  isHolding: boolean;
}

interface Room {
  next: 'request';
  outputTokens: number;
}

/** A shorter wait is not worth a word. */
const NOTICEABLE_MS = 2000;
const A_PLACE = { steps: 0, tokens: 0, nanos: 0 };

export async function clearRequest(
  service: Service,
  scope: TurnScope,
  key: string,
  demand: Demand,
): Promise<Cleared | Refusal> {
  const { store, host } = service;
  const { options } = scope.settings;
  const { provider } = parseModelName(demand.model);
  const { requestsPerMinute, maxInFlight } = options.providerLimits[provider] ?? {};
  const bill = {
    accounts: await accountsOf(store.db, scope),
    payer: await payerOf(store.db, scope, demand.model),
  };
  const hasBudget = bill.accounts.some(hasLimits);
  const { state, hasLeftovers } = await standingOfRequest(store.db, provider, key);
  // A fallback model skips the provider's back-off. That back-off was caused by the model that it replaces.
  const isExempt =
    demand.model === scope.state.model && Date.now() < state.notBefore && state.busyModel !== demand.model;
  const isPaced = requestsPerMinute !== undefined || (!isCalm(state) && !isExempt);
  if (!hasBudget && maxInFlight === undefined && !isPaced)
    return { next: 'request', outputTokens: demand.outputTokens, ...bill, key, isHolding: hasLeftovers };

  const requester = { key, turnId: scope.turn.id };
  return store.write(
    async (tx) => {
      if (hasLeftovers) await releaseHolds(tx, key);
      // Read the limits again inside the transaction. With stale ones, a job that was just resumed with a higher budget
      // would pause at once.
      const budgets = hasBudget ? (await accountsOf(tx.db, scope)).filter(hasLimits) : [];
      const cleared = await fitBudgets(tx, host, scope, { requester, demand, budgets });
      if (cleared.next !== 'request') return cleared;
      if (maxInFlight || isPaced) lock(tx, 'provider', provider);
      if (maxInFlight && (await liveHolds(tx, host, provider)).length >= maxInFlight)
        return waitFor(tx, requester, provider);
      const later = isPaced ? await awaitStart(tx, requester, provider, requestsPerMinute) : undefined;
      if (later && key === scope.turn.id) await reportDelay(tx, scope, provider, later.wakeAfterMs ?? 0);
      if (later) return later;

      if (hasLeftovers) await stopWaiting(tx, key);
      // A hold ends with its process, and so with a power cut. But a database server can fail while the process lives on.
      tx.maySyncLater = !isShared(tx.db);
      if (maxInFlight) await addHold(tx, host, key, provider, A_PLACE);
      const amount = amountDemanded(
        { ...demand, outputTokens: cleared.outputTokens },
        ratesOf(options, demand.model, demand.inputTokens) ?? FREE,
      );
      for (const { id } of budgets) await addHold(tx, host, key, id, amount);
      return { ...cleared, ...bill, key, isHolding: Boolean(maxInFlight) || budgets.length > 0 };
    },
    { session: scope.session.id },
  );
}

async function reportDelay(tx: Tx, scope: TurnScope, provider: string, waitMs: number): Promise<void> {
  // A turn whose own request failed has said so already.
  if (waitMs < NOTICEABLE_MS || scope.state.retry) return;
  const nextTryAt = new Date(Date.now() + waitMs).toISOString();
  await emit(tx, scope, { type: 'turn.delayed', reason: explainHoldUp(provider), nextTryAt });
}

function hasLimits({ limits }: Account): boolean {
  return Object.keys(limits).length > 0;
}

async function fitBudgets(
  tx: Tx,
  host: string,
  scope: TurnScope,
  request: { requester: Requester; demand: Demand; budgets: Account[] },
): Promise<Room | Refusal> {
  const { requester, demand, budgets } = request;
  const known = ratesOf(scope.settings.options, demand.model, demand.inputTokens);
  if (!known && budgets.some(({ limits }) => limits.maxCost !== undefined)) {
    return { next: 'stop', reason: explainMissingPrice(demand.model) };
  }
  const rates = known ?? FREE;
  for (const { id } of budgets) lock(tx, 'budget', id);
  // Other requests may settle meanwhile. With the holds read first, such a one counts twice, and never not at all.
  const held = await Promise.all(budgets.map(({ id }) => liveHolds(tx, host, id)));
  const spent = await Promise.all(
    budgets.map(async (account) => ({ account, amount: amountSpent(await totalsOf(tx.db, account.id)) })),
  );
  let { outputTokens } = demand;
  for (const { account, amount } of spent) {
    const room = roomFor(demand, rates, account.limits, [amount]);
    if (room.outputTokens < demand.leastOutputTokens) return account.whenSpent(tx, room.limit, requester);
    outputTokens = Math.min(outputTokens, room.outputTokens);
  }
  // Other requests rarely use all that they have reserved. If only their reservations are in the way, wait for them to
  // settle.
  for (const [index, { account, amount }] of spent.entries()) {
    const room = roomFor(demand, rates, account.limits, [amount, ...(held[index] ?? [])]);
    if (room.outputTokens >= outputTokens) continue;
    if (tx.locks?.has('release', account.id) ?? true) return waitFor(tx, requester, account.id);
    // One that is settling now would not see this waiter. So let those finish, keep others out, and look again.
    lock(tx, 'release', account.id);
    return fitBudgets(tx, host, scope, request);
  }
  return { next: 'request', outputTokens };
}
