import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { readChange } from '../../../src/jobs/patterns/edits.js';
import { diffsOf } from '../../../src/jobs/patterns/host-diffs.js';

describe('reading the changes of many commits from git', () => {
  const root = mkdtempSync(join(tmpdir(), 'holdfast-patterns-'));
  const env = { PATH: process.env.PATH, HOME: root };
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.test', ...args], {
      cwd: root,
      env,
      encoding: 'utf8',
    }).trim();
  const write = (name: string, content: string | Buffer) => writeFileSync(join(root, name), content);
  function commit(change: () => void) {
    change();
    git('add', '-A');
    git('commit', '-qm', 'change');
    return git('rev-parse', 'HEAD');
  }
  git('init', '-q');
  afterAll(() => rmSync(root, { recursive: true }));

  it('knows new, renamed, executable, binary and deleted files, whatever their names', async () => {
    const name = 'a "b" é';
    const commits = [
      commit(() => write(`${name}.js`, `${'a'.repeat(40)}\ndiff --git a/x b/x\n`)),
      commit(() => renameSync(join(root, `${name}.js`), join(root, `${name}.ts`))),
      commit(() => chmodSync(join(root, `${name}.ts`), 0o755)),
      commit(() => write('logo', Buffer.from([0, 1]))),
      commit(() => rmSync(join(root, `${name}.ts`))),
    ];
    const diffs = await diffsOf({ root, env }, ['1'.repeat(40), ...commits]);
    expect(diffs.map(([, diff]) => readChange(diff, `${name}.js`))).toMatchObject([
      { whyNot: 'Its diff could not be read.' },
      { edits: [{ about: 'newFile', otherFile: undefined }] },
      { edits: [{ about: 'rename', removed: ['js'], added: ['ts'], otherFile: undefined }] },
      { edits: [{ about: 'mode', added: ['100755'], otherFile: `${name}.ts` }] },
      { edits: [{ about: 'binary', added: [git('rev-parse', 'HEAD:logo').slice(0, 7)] }] },
      { edits: [{ about: 'deletedFile' }] },
    ]);
  });

  it('stops at a huge diff, and says that it is one', async () => {
    const commits = [
      commit(() => write('small', 'a\n')),
      commit(() => write('huge', `${'x'.repeat(999)}\n`.repeat(9000))),
      commit(() => write('small', 'b\n')),
    ];
    const diffs = await diffsOf({ root, env }, commits);
    expect(diffs.map(([hash, diff]) => [hash, readChange(diff, '').whyNot])).toEqual([
      [commits[0], undefined],
      [commits[1], 'Its change is too large to compare.'],
    ]);
  });
});
