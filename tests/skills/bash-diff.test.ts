import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { optionsSchema } from '../../src/config/options.js';
import { bashTool } from '../../src/tools/builtin/bash/bash.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { toolSession } from '../support/tool-context.js';

const COMMIT = 'git add -A && git -c user.name=t -c user.email=t@t.test commit -qm c';

function repository(files: Record<string, string>, setUp = COMMIT) {
  const root = scratch(files);
  execFileSync('sh', ['-c', `git init -q && ${setUp}`], { cwd: root });
  const session = toolSession(root);
  const context = (bashDiff = true) =>
    session.context({
      options: optionsSchema.parse({ bashDiff }),
      files: { knownHash: async () => undefined, mayRead: (path) => !path.endsWith('.env') },
    });
  const run = async (command: string, given = context()) =>
    (await session.call(bashTool, { command }, given)).content;
  return { root, context, run };
}

test('the diff holds only what this command changed, and is the same after a retry', async () => {
  const { root, context, run } = repository({
    clean: 'a\n',
    dirty: 'a\n',
    other: 'a\n',
    gone: 'a\n',
    '.gitignore': 'out',
  });
  writeFiles(root, { dirty: 'b\n', other: 'b\n' });
  const index = readFileSync(join(root, '.git/index'));
  const command = 'for f in clean dirty "né w" .env out; do echo c > "$f"; done; touch other; rm gone';
  const attempt = context();
  const shown = await run(command, attempt);
  expect(shown).toBe(
    'The command changed these files:\nChanged clean\n@@ -1,1 +1,1 @@\n-a\n+c\nChanged dirty\n@@ -1,1 +1,1 @@\n-b\n+c\n' +
      'Removed gone\n@@ -1,1 +0,0 @@\n-a\nCreated né w\n@@ -0,0 +1,1 @@\n+c',
  );
  expect(readFileSync(join(root, '.git/index'))).toEqual(index);
  writeFiles(root, { clean: 'later\n' });
  expect(await run(command, attempt)).toBe(shown);
  expect(await run('rm .gitignore')).not.toContain('Created out');
  expect(await run('echo d > clean', context(false))).toBe('(no output)');
});

test('it sees through a commit, works before the first one, and is bounded', async () => {
  const { run } = repository({ old: 'a\n' }, 'true');
  expect(await run(`echo b > new && ${COMMIT}`)).toBe(
    'The command changed these files:\nCreated new\n@@ -0,0 +1,1 @@\n+b',
  );
  const big = (await run('printf "\\0" > a.bin; seq 20000 > b; echo c > c')) as string;
  expect(big).toMatch(/Created a\.bin \(binary or large\).*cut here.*not compared: 1/s);
  expect(big.length).toBeLessThan(10_200);
  const [, saved] = /changed is at (.*)/.exec((await run('seq 20000; echo d > c')) as string)!;
  expect(readFileSync(saved!, 'utf8')).toContain('-c\n+d');
});

test("it runs none of the repository's programs", async () => {
  const filter = 'git config filter.f.clean "touch ran; cat" && git config filter.f.smudge "touch ran; cat"';
  const { root, run } = repository({ a: 'a\n', '.gitattributes': 'a filter=f' }, `${COMMIT} && ${filter}`);
  expect(await run('echo b > a')).toContain('-a\n+b');
  expect(existsSync(join(root, 'ran'))).toBe(false);
});
