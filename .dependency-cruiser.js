// The order of the folders in src/. Each may import only from those before it, types included.
const LAYERS = [
  ['errors', 'text', 'workflows', 'config', 'network', 'processes', 'git', 'forges'],
  ['models', 'permissions', 'definitions', 'tools', 'mcp', 'hooks', 'instructions', 'plugins'],
  ['store', 'contract', 'runtime', 'engine', 'hosts', 'lifecycle'],
  ['catalog', 'budgets', 'checkpoints', 'pipeline', 'approvals', 'turns'],
  [
    'schedules',
    'tasks',
    'skills',
    'agents',
    'artifacts',
    'jobs',
    'scripts',
    'sessions',
    'relocation',
    'backup',
    'notifications',
    'telemetry',
  ],
  ['registry', 'activities', 'worker'],
  ['client', 'adapters', 'temporal', 'server', 'cli', 'index.ts', 'tool-process'],
].flat();

const within = (names) => `^src/(${names.join('|')})(/|$)`;

export default {
  forbidden: [
    { name: 'no-cycle', severity: 'error', from: {}, to: { circular: true } },
    ...LAYERS.map((name, at) => ({
      name: `${name}-imports-only-from-below`,
      severity: 'error',
      from: { path: within([name]) },
      to: { path: '^src/', pathNot: within(LAYERS.slice(0, at + 1)) },
    })),
    {
      name: 'only-the-wiring-knows-temporal',
      severity: 'error',
      from: {
        pathNot: within([
          'workflows',
          'engine',
          'activities',
          'worker',
          'server',
          'cli',
          'telemetry',
          'temporal',
        ]),
      },
      to: { path: 'node_modules/@temporalio/', dependencyTypesNot: ['type-only'] },
    },
    {
      name: 'only-the-store-builds-queries',
      severity: 'error',
      from: { pathNot: within(['store']) },
      to: { path: ['node_modules/kysely/', '^src/store/(precompiled|queries)\\.ts$'] },
    },
    { name: 'has-no-place-in-the-order', severity: 'error', from: { pathNot: within(LAYERS) }, to: {} },
  ],
  options: { parser: 'swc', doNotFollow: 'node_modules' },
};
