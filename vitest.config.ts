import { defineConfig } from 'vitest/config';

/** The tests that start a browser, several hosts, the whole service many times, or many jobs. */
const SYSTEM = [
  'tests/adapters/frameworks',
  'tests/agents/agents',
  'tests/approvals/{inbox,policies}',
  'tests/backup/restore',
  'tests/catalog/{end-to-end,isolation,own-tools}',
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
  'tests/server/{mcp,team}',
  'tests/sessions/{actions,resume,rewind,secrets}',
  'tests/tasks/{recovery,tasks}',
  'tests/temporal/workflow',
  'tests/web/*',
  'tests/workflows/*',
].map((pattern) => `${pattern}.test.ts`);

/**
 * System tests that CI has no time for. Each takes features that have tests of their own through another setting: many
 * repositories, a pool of hosts, each other, random input or a moved home.
 */
const LONG = [
  'tests/jobs/random-items',
  'tests/jobs/whole/{life,repos-actions,seams}',
  'tests/jobs/whole/{rebuild-lost-host,redo-hosts,steps-in-pool,sync-hosts}',
  'tests/relocation/relocate',
].map((pattern) => `${pattern}.test.ts`);

const PARTS: Record<string, { include?: string[]; exclude?: string[] }> = {
  core: { exclude: SYSTEM },
  system: { include: SYSTEM, exclude: LONG },
  long: { include: LONG },
};

/** `core` for `npm test`, and the others for `npm run test:PART`. Without it, all are run. */
const part = process.env.TEST_PART;
const { include = ['tests/**/*.test.ts'], exclude = [] } = PARTS[part ?? ''] ?? {};

export default defineConfig({
  test: {
    include,
    exclude,
    globalSetup: ['tests/support/postgres-setup.ts'],
    setupFiles: ['tests/support/isolate.ts'],
    // Each test file loads these anew, and as hundreds of modules they take ten times as long.
    deps: { optimizer: { ssr: { enabled: true, include: ['execa', 'kysely', 'unbash', 'yaml'] } } },
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Two system tests fill two cores with their services. The others leave room for a third.
    maxWorkers: part === 'core' ? 3 : 2,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 25 } },
  },
});
