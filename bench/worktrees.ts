// 1,000 worktree items on a 1,000-file repository, beside a serial shell loop that makes the same edit, check and commit.
import { execa } from 'execa';
import { SCALE, withRig } from './support/rig.js';

const FILES = 1000;
const EDIT = `sed -i 's/^var /const /' "$ITEM"`;
const CHECK = 'node --check "$ITEM"';

export function run(): Promise<void> {
  return withRig([], async ({ service, client }) => {
    const names = Array.from({ length: FILES }, (_, index) => `lib/${index % 20}/file${index}.js`);
    const repo = service.project(
      Object.fromEntries(
        names.map((name, index) => [name, `var n = ${index};\n${'// filler\n'.repeat(50)}`]),
      ),
    );
    const keys = names.slice(0, Math.ceil(FILES * SCALE));
    const shell = execa({ cwd: repo, env: service.env, extendEnv: false, shell: 'bash' });
    await shell(
      'git init -q -b main && git config user.name Bench && git config user.email bench@example.test && git add -A && git commit -qm start',
    );

    const jobStarted = performance.now();
    const spec = {
      name: 'bench',
      repo,
      task: { run: EDIT },
      verify: CHECK,
      branch: 'by-job',
      concurrency: 4,
    };
    const job = await client.jobs.wait(
      (await client.jobs.submit({ spec, items: keys.map((key) => ({ key })) })).job,
    );
    const jobSeconds = (performance.now() - jobStarted) / 1000;

    const loopStarted = performance.now();
    await shell(
      `set -e; git switch -qc by-loop; while read -r ITEM; do ${EDIT}; ${CHECK}; git add -A; git commit -qm "$ITEM"; done`,
      { input: `${keys.join('\n')}\n` },
    );
    const loopSeconds = (performance.now() - loopStarted) / 1000;

    if (job.status !== 'completed') throw new Error(`The job did not go well: ${JSON.stringify(job)}`);
    await shell('git diff --quiet by-job by-loop');
    console.log(
      `${keys.length} items, the same tree: job ${jobSeconds.toFixed(1)} s, shell loop ${loopSeconds.toFixed(1)} s`,
    );
    console.log(`The job takes ${(jobSeconds / loopSeconds).toFixed(2)} times as long`);
  });
}
