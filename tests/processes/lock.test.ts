import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldOnce } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { builtFile } from '../../src/config/installation.js';
import { withLock } from '../../src/processes/lock.js';
import { identify } from '../../src/processes/identity.js';
import { scratch } from '../support/scratch.js';

function runLocked(root: string, body: string) {
  const script = `
    import fs from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { withLock } from ${JSON.stringify(builtFile('src/processes/lock.js'))};
    await withLock('lock', async () => { ${body} });`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: root });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

it('lets waiting processes in one at a time when the owner is killed', async () => {
  const root = scratch({ count: '0' });
  const owner = runLocked(root, `console.log('held'); await sleep(1e6);`);
  await once(owner.stdout, 'data');
  const add = `const n = +fs.readFileSync('count'); await sleep(30); fs.writeFileSync('count', String(n + 1));`;
  const exits = Array.from({ length: 6 }, () => once(runLocked(root, add), 'exit'));
  owner.kill('SIGKILL');
  await Promise.all(exits);
  expect(readFileSync(join(root, 'count'), 'utf8')).toBe('6');
});

it('keeps calls in one process apart, and is released by a failure', async () => {
  const lock = join(scratch(), 'lock');
  const steps: string[] = [];
  const work = async () => {
    steps.push('in');
    await yieldOnce();
    steps.push('out');
    throw new Error('failed');
  };
  await Promise.allSettled([withLock(lock, work), withLock(lock, work)]);
  expect(steps).toEqual(['in', 'out', 'in', 'out']);
});

it.each([
  ['whose pid now names another process', JSON.stringify({ ...identify(process.pid), startedAt: '1' })],
  ['from before a reboot', JSON.stringify({ ...identify(process.pid), boot: 'earlier' })],
  ['whose file a power failure emptied', ''],
])('is taken from an owner %s', async (_, owner) => {
  const root = scratch({ 'lock/owner': owner });
  expect(await withLock(join(root, 'lock'), async () => 'ran')).toBe('ran');
});
