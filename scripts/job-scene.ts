// A real job for the console's picture: agents rewrite modules, a check runs, and commits land. Only the model is a mock.
import { setTimeout as sleep } from 'node:timers/promises';
import type { HoldfastClient } from '../src/client/index.js';
import type { MockRequest, Reply } from '../tests/support/mock-model/index.js';
import type { TestService } from '../tests/support/service.js';
import { pricesFor, repository } from './scene-files.js';

export const JOB_MODEL = 'converter';

const FOLDERS = ['auth', 'billing', 'cache', 'events', 'http', 'mail', 'orders', 'queue', 'search', 'users'];
const NAMES = 'client config errors format index limits model parse routes schema store types'.split(' ');
const FILES = FOLDERS.flatMap((folder) => NAMES.map((name) => `lib/${folder}/${name}.js`));
const LIBRARIES = ['join:path', 'readFile:fs/promises', 'format:util', 'createHash:crypto'];

/** A module before and after. Some have a named export, so the changes make two patterns. */
function moduleAt(index: number): { before: string; after: string } {
  const [name, library] = LIBRARIES[index % LIBRARIES.length]!.split(':');
  const [from, to] =
    index % 3 === 0 ? ['exports.run =', 'export const run ='] : ['module.exports =', 'export default'];
  const body = `(input) => ${name}(input);\n`;
  return {
    before: `const { ${name} } = require('node:${library}');\n\n${from} ${body}`,
    after: `import { ${name} } from 'node:${library}';\n\n${to} ${body}`,
  };
}

/** What the mock adds unasked, by the file's index. The check passes it, and a review finds it. */
const STRAY_LINES: Record<number, string> = {
  14: "process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';\n",
  41: '// TODO: restore the cache\n',
};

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
  const extra = index % 23 === 9 ? "module.exports.sync = require('./sync');\n" : STRAY_LINES[index];
  const content = moduleAt(index).after + (extra ?? '');
  return { calls: [{ name: 'Write', input: { ...input, content } }], usage };
}

/** Resolves to the job's id once it is more than half done. */
export async function stageJob(service: TestService, client: HoldfastClient): Promise<string> {
  const repo = repository(
    service,
    Object.fromEntries(FILES.map((file, index) => [file, moduleAt(index).before])),
  );
  const model = `anthropic/${JOB_MODEL}`;
  const { job } = await client.jobs.submit({
    settingsFile: pricesFor(service, model),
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
