import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commitAll } from '../../git/repository.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { load } from '../file/load.js';

const ODD = ['lib/$(x) y.js', 'lib/(group)/a.js', 'lib/-n.js', 'lib/a\nb.js', 'lib/café "x".js'];

function list(items: object, fields: object = {}, env = {}) {
  const files = Object.fromEntries([...ODD, 'top.js', 'dist/out.js'].map((name) => [name, '']));
  const folder = commitAll(scratch({ ...files, '.gitignore': 'dist\n' }));
  const job = JSON.stringify({ items, task: { run: 'x' }, ...fields });
  writeFiles(folder, { 'new.js': '', 'top.js': 'edited', 'job.yaml': job });
  return Object.assign(load(folder, { env }), { folder });
}

describe('a glob', () => {
  it('lists the files of base, and says what a worktree will not have', async () => {
    const { keys, notices } = await list({ glob: './**/*.js' });
    expect(keys).toEqual([...ODD, 'top.js']);
    expect(notices).toMatch(/not committed at HEAD, 1 file: new\.js/);
    expect(notices).toMatch(/uncommitted changes to 1 file: top\.js/);
  });

  it('lists the files on disk without isolation, but none of .git and none that is ignored', async () => {
    const { keys } = await list({ glob: ['**', '!lib/**'] }, { isolation: 'none' });
    expect(keys).toEqual(['.gitignore', 'job.yaml', 'new.js', 'top.js']);
  });

  it('starts at a repo that is a folder inside the repository', async () => {
    expect((await list({ glob: '(group)/*.js' }, { repo: 'lib' })).keys).toEqual(['(group)/a.js']);
  });

  it.each([
    ['new.js', /No items.*not committed/],
    ['lib', /Did you mean lib\/\*\*/],
    ['lib\\*.js', /Did you mean lib\/\*\.js/],
    ['../*.js', /leads out of/],
  ])('says why %s gives no items', async (glob, message) => {
    await expect(list({ glob })).rejects.toThrow(message);
  });
});

describe('a command', () => {
  it.each(['git ls-files lib', 'git ls-files -z lib'])('gives exact names: %s', async (command) => {
    expect((await list({ command })).keys).toEqual(ODD);
  });

  it('gets the environment without its secrets', async () => {
    const env = { ANTHROPIC_API_KEY: 'dummy', MINE: 'm' };
    const { keys } = await list({ command: 'printf "%s\\0" "$MINE" "${ANTHROPIC_API_KEY-unset}"' }, {}, env);
    expect(keys).toEqual(['m', 'unset']);
  });

  it('is an error when it fails, even after some output', async () => {
    await expect(list({ command: 'echo a; echo broken >&2; exit 3' })).rejects.toThrow(
      /exit code 3:\nbroken/,
    );
  });

  it('is an error when it prints nothing', async () => {
    await expect(list({ command: 'true' })).rejects.toThrow(/No items.*printed nothing/);
  });

  it('is stopped, with what it started, at the timeout', async () => {
    await expect(list({ command: 'sleep 600 | cat' }, { timeout: '100ms' })).rejects.toThrow(/timeout/);
  });

  it('does not run if a policy would ask about it', async () => {
    const approvalPolicies = [{ match: 'Bash(touch *)', from: 'platform' }];
    const managed = join(scratch({ 'managed.json': JSON.stringify({ approvalPolicies }) }), 'managed.json');
    const listing = list({ command: 'echo a && touch ran' }, {}, { HOLDFAST_MANAGED_SETTINGS: managed });
    await expect(listing).rejects.toThrow(/did not run.*1 approval from platform/);
  });

  it('does not run if a rule denies it', async () => {
    const listing = list({ command: 'echo a && touch ran' }, { permissions: { deny: ['Bash(touch *)'] } });
    await expect(listing).rejects.toThrow(/denied/);
    expect(existsSync(join(listing.folder, 'ran'))).toBe(false);
  });
});
