import { execFile, execFileSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { installPackages } from '../../scripts/packages.js';
import { scratch, writeFiles } from '../support/scratch.js';

const checkout = resolve(import.meta.dirname, '../..');
const RUNNER = ['src/processes/run-bundled.ts', 'src/processes/code-cache.ts'];

function smallCheckout() {
  const root = scratch({
    'worker.ts': 'export {};',
    'src/cli/main.ts': 'import "./always.js"; if (process.argv[2]) await import("./on-demand.js");',
    'src/cli/always.ts': 'console.log("always loaded");',
    'src/cli/on-demand.ts': `import ms from 'ms';\nconsole.log("loaded on demand", ms('1s'));`,
    'src/server/main.ts': 'export {};',
    'src/cli/service/repair-main.ts': 'export {};',
    'src/registry/listing/lister.ts': 'export {};',
    'src/tool-process/main.ts': 'export {};',
    'src/scripts/runner/main.ts': 'export {};',
    'src/tools/files/decoder-main.ts': 'export {};',
    'src/client/index.ts': 'export {};',
    'web/main.tsx': 'export {};',
    'web/icon.svg': '<svg/>',
    'web/index.html': '<script src="%js%"></script>',
    'src/old.ts': 'export {};',
    'src/data/notes.txt': 'copied',
    // Finds nothing, so that the link in the shared node_modules stays as it is.
    'src/engine/find-server.ts': 'export const findServer = async () => "";',
    'src/workflows/index.ts': 'export async function first() {}',
  });
  for (const name of ['scripts', 'package.json', 'package-lock.json', 'tsconfig.json', ...RUNNER]) {
    cpSync(join(checkout, name), join(root, name), { recursive: true });
  }
  symlinkSync(join(checkout, 'node_modules'), join(root, 'node_modules'));
  const setup = (...args: string[]) =>
    new Promise<{ failed: boolean; said: string }>((done) =>
      execFile(process.execPath, [join(root, 'scripts/setup.js'), ...args], (error, _, said) =>
        done({ failed: Boolean(error), said }),
      ),
    );
  return { root, setup, dist: (name: string) => join(root, 'dist', name) };
}

it('builds once, and afterwards only what changed', async () => {
  const { root, setup, dist } = smallCheckout();
  const said = (await Promise.all([setup(), setup()])).map((run) => run.said).join('');
  expect(said.match(/Compiling|Bundling/g)).toEqual(['Compiling', 'Bundling', 'Bundling']);
  const cli = (...args: string[]) =>
    execFileSync(process.execPath, [dist('src/cli/main.js'), ...args], { encoding: 'utf8' });
  expect(cli()).toBe('always loaded\n');
  // The second time it runs from the code cache.
  expect([cli('more'), cli('more')]).toEqual(Array(2).fill('always loaded\nloaded on demand 1000\n'));
  expect(statSync(dist('src/cli/main.js')).mode & 0o100).toBe(0o100);
  expect(readFileSync(dist('src/data/notes.txt'), 'utf8')).toBe('copied');
  expect(JSON.parse(readFileSync(dist('src/old.js.map'), 'utf8')).sources).toEqual(['../../src/old.ts']);

  rmSync(join(root, 'src/old.ts'));
  expect(await setup()).toEqual({ failed: false, said: 'Compiling\n' });
  expect(existsSync(dist('src/old.js'))).toBe(false);

  rmSync(dist('worker.js'));
  expect(await setup()).toEqual({ failed: false, said: 'Compiling\n' });

  writeFiles(root, { 'src/workflows/index.ts': 'export async function secondWorkflow() {}' });
  await setup();
  expect(readFileSync(dist('workflow-bundle.js'), 'utf8')).toContain('secondWorkflow');
});

it('fails a forced build that has a type error', async () => {
  const { root, setup } = smallCheckout();
  writeFiles(root, { 'src/old.ts': 'export const count: number = "one";' });
  expect(await setup('--force')).toEqual({ failed: true, said: expect.stringContaining('src/old.ts') });
});

describe('packages', () => {
  function installed(version: string) {
    const packages = { '': {}, 'node_modules/a': { version: '1.0.0' }, 'node_modules/b': { optional: true } };
    const root = scratch({
      'package-lock.json': JSON.stringify({ packages }),
      'node_modules/.package-lock.json': '{}',
      'node_modules/a/package.json': JSON.stringify({ version }),
      'bin/npm': '#!/bin/sh\necho "$1" > npm-ran\n',
    });
    chmodSync(join(root, 'bin/npm'), 0o755);
    vi.stubEnv('PATH', join(root, 'bin'));
    onTestFinished(() => void vi.unstubAllEnvs());
    return root;
  }

  it('are left alone when they match the lock file', () => {
    const root = installed('1.0.0');
    installPackages(root);
    expect(existsSync(join(root, 'npm-ran'))).toBe(false);
  });

  it('are installed again when one differs', () => {
    const root = installed('0.9.0');
    installPackages(root);
    expect(readFileSync(join(root, 'npm-ran'), 'utf8')).toBe('ci\n');
  });

  it('are never installed through a link', () => {
    const root = installed('0.9.0');
    renameSync(join(root, 'node_modules'), join(root, 'shared'));
    symlinkSync('shared', join(root, 'node_modules'));
    expect(() => installPackages(root)).toThrow(/node_modules\/a is not version 1.0.0.*is a link/);
    expect(existsSync(join(root, 'npm-ran'))).toBe(false);
  });
});
