import type { ItemView, JobView } from '../../../src/client/index.js';

export const jobView = (counts: Partial<JobView['counts']> = {}, more: Partial<JobView> = {}): JobView => ({
  job: 'j_1',
  name: 'esm',
  status: 'running',
  counts: {
    total: 100,
    pending: 0,
    running: 4,
    succeeded: 0,
    unchanged: 0,
    failed: 0,
    cancelled: 0,
    blocked: 0,
    reverted: 0,
    ...counts,
  },
  waiting: 0,
  parked: 0,
  approvals: 0,
  concurrency: 4,
  repo: '/repo',
  usage: { tokens: 0 },
  createdAt: '2026-01-01T00:00:00.000Z',
  ...more,
});

export const failed = (key: string, detail: string, cause: 'verify' | 'task' = 'verify'): ItemView => ({
  position: 1,
  key,
  status: 'failed',
  attempts: 1,
  patch: 'refs/kept',
  failure: { cause, detail },
});
