import type { Usage } from '../models/model.js';
import { nanosOf, ratesOf } from '../models/prices.js';
import { inputOf } from '../models/tokens.js';
import type { TurnScope } from '../runtime/scope.js';
import { report } from '../store/facts.js';
import { addJobSpending } from '../store/job-spending.js';
import { addTotals } from '../store/models.js';
import { addSpending } from '../store/spending.js';
import type { Tx } from '../store/store.js';
import type { Payer } from '../store/tables/spending.js';
import type { Account } from './account.js';
import { amountSpent } from './budget.js';

/** Who pays for a request. It is worked out beforehand, which keeps those reads out of the write. */
export interface Bill {
  accounts: Account[];
  payer: Payer;
}

/** Charges one request to its turn, and to everything above it. */
export async function recordUsage(
  tx: Tx,
  scope: TurnScope,
  { accounts, payer }: Bill,
  usage: Usage,
  { isStep = false, estimated = false }: { isStep?: boolean; estimated?: boolean } = {},
): Promise<void> {
  const { model } = payer;
  const rates = ratesOf(scope.settings.options, model, inputOf(usage));
  const totals = {
    ...usage,
    steps: Number(isStep),
    requests: 1,
    nanos: rates ? nanosOf(usage, rates) : 0,
    unpriced: Number(!rates),
    estimated: Number(estimated),
  };
  await addTotals(tx, accounts, totals);
  await addSpending(tx, payer, totals);
  report(() => ({ kind: 'usage', model, usage, nanos: rates && totals.nanos }), tx);
  if (scope.request.job !== undefined) await addJobSpending(tx, scope.request.job, amountSpent(totals));
}
