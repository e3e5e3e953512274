// The inbox from end to end, on a throwaway service. No model is used, so it needs no API key.
import { readdirSync } from 'node:fs';
import { HoldfastClient, type ApprovalView, type TurnRequest } from '../../src/client/index.js';
import { createTestService } from '../../tests/support/service.js';

const service = createTestService();
process.once('SIGINT', () => void service.dispose().finally(() => process.exit(130)));

async function connect(): Promise<HoldfastClient> {
  return new HoldfastClient(await service.endpoint());
}

async function holdfast(...args: string[]): Promise<void> {
  const { stdout, stderr } = await service.cli(args);
  console.log(`$ holdfast ${args.join(' ')}\n${stdout}${stderr}`);
}

/** Submits a turn, and returns the first request that it puts in the inbox. */
async function untilAsked(request: TurnRequest): Promise<ApprovalView> {
  const client = await connect();
  const { turn } = await client.turns.submit(request);
  for await (const event of client.events({ turn })) {
    if (event.type === 'approval.opened') return client.approvals.get(event.approval);
  }
  throw new Error(`Turn ${turn} ended without asking`);
}

async function showGroup(cwd: string): Promise<void> {
  console.log('# Three sessions ask for like commands.\n');
  const asked: ApprovalView[] = [];
  for (const name of ['api', 'web', 'docs']) {
    const calls = [{ name: 'Bash', input: { command: `touch ${name}.done` } }];
    asked.push(await untilAsked({ cwd, session: name, calls }));
  }
  console.log('# The worker, the API and the engine are killed. The requests are still there.\n');
  for (const part of ['worker', 'api', 'engine'] as const) await service.kill(part);
  await holdfast('approvals');
  const { id, group } = asked.at(-1)!;
  await holdfast('approve', '--group', group, '--through', id);
  console.log('# The first decision stands.\n');
  await holdfast('deny', id);
  const client = await connect();
  for (const { turn } of asked) await client.turns.wait(turn);
  console.log(`# The commands made: ${readdirSync(cwd).join(', ')}\n`);
}

async function showQuestion(cwd: string): Promise<void> {
  console.log('# A question uses the same inbox.\n');
  const options = [
    { label: 'SQLite', description: 'One host' },
    { label: 'PostgreSQL', description: 'Several hosts' },
  ];
  const questions = [{ question: 'Which database should I use?', header: 'Database', options }];
  const { id, turn } = await untilAsked({ cwd, calls: [{ name: 'AskUserQuestion', input: { questions } }] });
  await holdfast('approvals');
  await holdfast('answer', id, '2');
  await holdfast('wait', turn);
}

try {
  const cwd = service.project();
  await showGroup(cwd);
  await showQuestion(cwd);
} finally {
  await service.dispose();
}
