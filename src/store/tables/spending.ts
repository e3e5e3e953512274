import type { Json } from '../json.js';
import type { Totals } from './models.js';

/** Every time zone is a whole number of these from UTC, so no row lies across anyone's midnight. */
export const SPENDING_PERIOD_MS = 15 * 60_000;

/** What a request is put down to. */
export interface Payer {
  /** Empty for what was spent before the store kept this table. */
  model: string;
  /** The project's folder, or the address of a job's remote repository. */
  project: string;
  /** The job or the script's run. Empty outside of both. */
  job: string;
  jobKind: 'job' | 'script' | '';
  jobName: Json<string>;
}

/** Each request counts in exactly one row. No session owns a row, since deleting a session does not undo its cost. */
export interface SpendingTable extends Payer, Totals {
  id: string;
  /** The start of the period. */
  at: number;
}
