// A real job for the console's picture: agents rewrite modules, a check runs, and commits land. Only the model is a mock.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { HoldfastClient } from '../src/client/index.js';
import type { MockRequest, Reply } from '../tests/support/mock-model/index.js';
import type { TestService } from '../tests/support/service.js';

export const JOB_MODEL = 'converter';

const FOLDERS = ['auth', 'billing', 'cache', 'events', 'http', 'mail', 'orders', 'queue', 'search', 'users'];
const NAMES = 'client config errors format index limits model parse routes schema store types'.split(' ');
const FILES = FOLDERS.flatMap((folder) => NAMES.map((name) => `lib/${folder}/${name}.js`));
const BEFORE = "const { join } = require('node:path');\n\nmodule.exports = (name) => join('data', name);\n";
const AFTER = "import { join } from 'node:path';\n\nexport default (name) => join('data', name);\n";

/** The mock's part. It botches a few files, and asks for a command over a few others. */
export async function convertModule({ prompt, step }: MockRequest): Promise<Reply> {
  const index = FILES.findIndex((file) => prompt.includes(file));
  const input = { file_path: FILES[index] };
  const usage = { inputTokens: 5200 + 900 * step, outputTokens: 240 };
  await sleep(200 + ((index * 37) % 600));
  if (step === 0) return { calls: [{ name: 'Read', input }], usage };
  if (step > 1) return { text: 'Converted.', usage };
  if (index % 31 === 20)
    return { calls: [{ name: 'Bash', input: { command: 'npm install dotenv' } }], usage };
  const content = index % 23 === 9 ? `${AFTER}module.exports.sync = require('./sync');\n` : AFTER;
  return { calls: [{ name: 'Write', input: { ...input, content } }], usage };
}

/** Resolves to the job's id once it is more than half done. */
export async function stageJob(service: TestService, client: HoldfastClient): Promise<string> {
  const repo = service.project(Object.fromEntries(FILES.map((file) => [file, BEFORE])));
  for (const command of [
    'init -qb main',
    'config user.name ci',
    'config user.email ci@example.test',
    'add -A',
    'commit -qm Start',
  ])
    execFileSync('git', command.split(' '), { cwd: repo, env: service.env });
  const model = `anthropic/${JOB_MODEL}`;
  const settings = JSON.stringify({ prices: { [model]: { input: 3, output: 15 } } });
  const { job } = await client.jobs.submit({
    settingsFile: join(service.project({ 'settings.json': settings }), 'settings.json'),
    items: FILES.map((key) => ({ key })),
    spec: {
      name: 'Convert lib to ES modules',
      repo,
      branch: 'migrate/esm',
      model,
      mode: 'acceptEdits',
      attempts: 1,
      task: { prompt: 'Convert {{item}} to an ES module.' },
      verify: '! grep -q "require(" "$ITEM" || { echo "Error: $ITEM still calls require()"; exit 1; }',
    },
  });
  for (;;) {
    const { status, reason, counts } = await client.jobs.get(job, 250);
    if (status !== 'running') throw new Error(`The job is ${status}: ${reason}`);
    if (counts.succeeded > FILES.length * 0.55) return job;
  }
}
