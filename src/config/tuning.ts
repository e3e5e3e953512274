import { InputError } from '../errors/input-error.js';
import type { Environment } from './home.js';
import { LONGEST_TIMER_MS } from './longest-timer.js';

const DEFAULTS = {
  maxRequestBytes: 32 * 1024 * 1024,
  maxCalls: 1000,
  maxJsonDepth: 64,
  maxJobItems: 1_000_000,
  /** For each token but the local one. */
  maxRequestsPerMinute: 6000,
  /** For each address. */
  maxBadTokensPerMinute: 20,
  /** How long a stage runs as a local activity before a regular, heartbeating one attaches to it. */
  promoteAfterMs: 300,
  /** The same for a call that is alone in its group, and so holds up no other. */
  promoteLoneCallAfterMs: 3000,
  /** The same for a step, which waits for the model. */
  promoteStepAfterMs: 20_000,
  /** These two matter only for a worker that is frozen or cut off. What a dead one held is taken over at once. */
  heartbeatTimeoutMs: 90_000,
  workflowTaskTimeoutMs: 30_000,
  stickyTimeoutMs: 1500,
  /** The length of history at which a workflow continues as new. */
  historyEvents: 1000,
  sweepEveryMs: 30_000,
  /** How often a worker frees what finished work has left behind. */
  cleanUpEveryMs: 3_600_000,
  /** How long that is kept, unless the settings have `retentionDays`. */
  retentionDays: 30,
  /** How long a worker may be silent before it counts as away. It reports four times in that time. */
  hostAwayMs: 20_000,
  /** How long the tools of a program that called `startWorker` are offered after it has ended, and a call waits for it. */
  toolWorkerAwayMs: 600_000,
  /** How long the API waits for a host to answer a question about its files. */
  hostAnswerMs: 30_000,
  /** How long a worker that is told to stop lets calls in its own process go on. */
  drainMs: 30_000,
  /** How long a host may be away before the items that it has of a pool's job are redone elsewhere. */
  hostLostMs: 300_000,
  /** The shortest time between two looks at an open pull request. */
  followEveryMs: 60_000,
  /** For one fetch from a job's remote, or one push to it. */
  remoteTimeoutMs: 120_000,
  /** How long a process may keep silent while it holds PostgreSQL's write lock, before it loses the lock. */
  storeStallMs: 15_000,
  /** How many connections to PostgreSQL a process may open for reading and writing. */
  databaseConnections: 10,
  /** How many the service keeps running. */
  workers: 1,
  maxActivities: 10_000,
  maxWorkflowTasks: 2000,
  maxCachedWorkflows: 2000,
  /** How long a request for approval waits before a webhook hears of it, so that similar ones can be grouped. */
  webhookGraceMs: 2000,
  /** The pause after a webhook's first failure. Each further one is three times as long. */
  webhookRetryMs: 5000,
  webhookTimeoutMs: 15_000,
};

const MOST_WORKERS = 64;
const MOST_CONNECTIONS = 200;

/** The service's own limits and timeouts. `maxCalls` is set by `HOLDFAST_MAX_CALLS`, and so on. */
export type Tuning = typeof DEFAULTS;

export function variableFor(key: keyof Tuning): string {
  return `HOLDFAST_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

export function readTuning(env: Environment = process.env): Tuning {
  const tuning = { ...DEFAULTS };
  for (const key of Object.keys(DEFAULTS) as (keyof Tuning)[]) {
    const text = env[variableFor(key)];
    if (!text) continue;
    if (!/^[1-9]\d{0,14}$/.test(text)) {
      throw new InputError(
        `${variableFor(key)} must be a positive whole number; got ${JSON.stringify(text)}`,
      );
    }
    if (key.endsWith('Ms') && Number(text) > LONGEST_TIMER_MS)
      throw new InputError(`${variableFor(key)} is at most ${LONGEST_TIMER_MS}, about 24 days; got ${text}`);
    tuning[key] = Number(text);
  }
  if (tuning.workers > MOST_WORKERS)
    throw new InputError(`HOLDFAST_WORKERS is at most ${MOST_WORKERS}; got ${tuning.workers}`);
  const connections = tuning.databaseConnections;
  if (connections < 2 || connections > MOST_CONNECTIONS)
    throw new InputError(
      `HOLDFAST_DATABASE_CONNECTIONS is from 2 to ${MOST_CONNECTIONS}; got ${connections}`,
    );
  const port = ['HOLDFAST_WORKER_PORT', 'HOLDFAST_TEMPORAL_METRICS_PORT'].find((name) => env[name]);
  if (tuning.workers > 1 && port)
    throw new InputError(`Workers cannot share ${port}. Unset it or HOLDFAST_WORKERS.`);
  return tuning;
}
