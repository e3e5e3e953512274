import { defineConfig } from 'vitest/config';

/** The tests that start a browser, several hosts, the whole service many times, or many jobs. */
const SYSTEM = [
  'tests/adapters/frameworks',
  'tests/agents/agents',
  'tests/approvals/policies',
  'tests/backup/restore',
  'tests/catalog/{end-to-end,own-tools}',
  'tests/cli/chat/terminal',
  'tests/cli/service/*',
  'tests/client/toolkit',
  'tests/client-tools/*',
  'tests/deploy/*',
  'tests/docs/guides',
  'tests/engine/{embedded,secured-cluster}',
  'tests/examples/refund',
  'tests/forges/conformance',
  'tests/guard/guard',
  'tests/hosts/{fleet,restart}',
  'tests/jobs/{crash,hosts,host-logs,midway,random-items,git/crash}',
  'tests/jobs/{ignored-files,jobs,logs,merge-queue,outcome,place,trial}',
  'tests/jobs/whole/*',
  'tests/mcp/conformance',
  'tests/models/keys',
  'tests/network/models',
  'tests/{network,notifications,telemetry}/service',
  'tests/pipeline/{crash,deadly-worker}',
  'tests/relocation/relocate',
  'tests/script-runs/*',
  'tests/script-runner/{limits,replay}',
  'tests/scripts/setup',
  'tests/server/mcp',
  'tests/sessions/{rewind,secrets}',
  'tests/tasks/recovery',
  'tests/temporal/workflow',
  'tests/web/*',
  'tests/workflows/replacement',
].map((pattern) => `${pattern}.test.ts`);

/** `core` for `npm test`, and `system` for `npm run test:system`. Without it, both are run. */
const part = process.env.TEST_PART;

export default defineConfig({
  test: {
    include: part === 'system' ? SYSTEM : ['tests/**/*.test.ts'],
    exclude: part === 'core' ? SYSTEM : [],
    globalSetup: ['tests/support/postgres-setup.ts'],
    setupFiles: ['tests/support/isolate.ts'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // One more than a small machine has cores, since a test of a crash mostly waits for a timeout.
    maxWorkers: 3,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 25 } },
  },
});
