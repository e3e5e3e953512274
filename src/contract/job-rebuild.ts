import { z } from 'zod';
import { jobSpec } from '../config/job-spec.js';
import { retryRequest } from './jobs.js';

const MOST_KEYS = 10_000;
const MOST_GLOBS = 100;
const MOST_DROPPED_COMMITS = 100;

export const dropCommits = z
  .array(z.string().regex(/^[0-9a-f]{7,64}$/, 'must be the hash of a commit, or its first 7 digits'))
  .max(MOST_DROPPED_COMMITS)
  .optional()
  .describe('Commits that people added, to leave out of the branch');

export const revertRequest = z.strictObject({
  items: z.array(z.string().max(2048)).min(1).max(MOST_KEYS).describe('Their keys'),
  dropCommits,
  env: retryRequest.shape.env,
});
export type RevertRequest = z.input<typeof revertRequest>;

export const redoRequest = z.strictObject({
  items: z
    .array(z.string().max(2048))
    .max(MOST_KEYS)
    .optional()
    .describe('Keys, none of which is taken as a glob'),
  only: z.array(z.string().min(1).max(2048)).max(MOST_GLOBS).optional().describe('Keys, or globs of keys'),
  unchanged: z.boolean().optional().describe('The items that changed nothing'),
  canary: z.boolean().optional().describe("The canary's items. It is asked about again"),
  spec: jobSpec.optional().describe('An edited job. Its repository, isolation and branch must be the same'),
  dropCommits,
  env: retryRequest.shape.env,
});
export type RedoRequest = z.input<typeof redoRequest>;

export interface SomeKeys {
  count: number;
  /** The first 100. */
  keys: string[];
}

/** The `result` of a revert or a redo. Items ahead of the first change keep their commits, and are in no list. */
export type RebuildSummary = {
  /** The ref that keeps the old branch. Absent if the branch did not move. */
  before?: string;
  head: string;
  /** Moved and verified, without being run again. */
  kept: SomeKeys;
  /** The new base has their change. */
  merged: SomeKeys;
  /** Run again, and landed. */
  redone: SomeKeys;
  /** They have no change any more. */
  unchanged: SomeKeys;
  /** Their redo failed, and they have no change on the branch. */
  failed: SomeKeys;
  /** Their redo failed, and their old change is on the branch. */
  restored: SomeKeys;
  reverted: SomeKeys;
  /** Off the branch, and to be run again. */
  takenBack: SomeKeys;
  /** Of people's commits. */
  commits: { kept: number; dropped: string[] };
};
