import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, it } from 'vitest';
import { copyBuild } from '../../../bench/chaos/build-copy.js';
import { seal } from '../../../scripts/build.js';
import { HoldfastClient } from '../../../src/client/index.js';
import { installedBuild } from '../../../src/config/installation.js';
import { findBuildGap } from '../../../src/config/whole-build.js';
import { liveRecords } from '../../../src/processes/records.js';
import { bash, untilFile } from '../../support/running-service.js';
import { createTestService } from '../../support/service.js';

const service = createTestService();
const packages = service.project();
afterAll(() => service.dispose());

/** A package of its own, whose build differs from every other. */
function release(name: string, version: string) {
  const root = join(packages, name);
  const dist = copyBuild(root);
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  writeFileSync(join(root, 'package.json'), JSON.stringify({ ...manifest, version }));
  appendFileSync(join(dist, 'service/worker.js'), `// ${version}\n`);
  seal(dist);
  return root;
}

const main = (root: string) => join(root, 'dist/src/cli/main.js');
const holdfast = (root: string, args: string[], env = {}) =>
  promisify(execFile)(process.execPath, [main(root), ...args], { env: { ...service.env, ...env } });
const running = () => liveRecords(service.home, 'worker', 'api', 'supervisor').filter(({ ready }) => ready);
const versions = () => running().map(({ version }) => version);
const log = () => readFileSync(join(service.home.logs, 'supervisor.log'), 'utf8');
const installed = release('holdfast', '1.0.0');

it('moves to a new build once all of it is there, and a running command goes on', async () => {
  await holdfast(installed, ['up'], { JAVA_HOME: '/opt/java' });
  const client = new HoldfastClient({
    url: liveRecords(service.home, 'api')[0]!.url,
    token: readFileSync(service.home.token, 'utf8').trim(),
  });
  const cwd = service.project();
  const calls = [bash(`echo ran >> runs; ${untilFile('go')}; echo real`)];
  const { turn } = await client.turns.submit({ cwd, calls, mode: 'bypassPermissions' });
  await expect.poll(() => existsSync(join(cwd, 'runs'))).toBe(true);
  const byHand = spawn(process.execPath, [main(installed), 'worker'], { env: service.env });
  const ended = once(byHand, 'exit');
  await expect.poll(running).toHaveLength(4);
  const before = running();

  // As npm does it: the old package is moved aside, and removed last.
  const next = release('next', '1.1.0');
  const [bundle, retired] = ['dist/workflow-bundle.js', join(packages, '.holdfast-AbCd1234')];
  renameSync(join(next, bundle), join(packages, 'late'));
  renameSync(installed, retired);
  renameSync(next, installed);
  await expect.poll(log).toMatch(/not whole.*workflow-bundle/);
  cpSync(join(packages, 'late'), join(installed, bundle));
  await expect.poll(log).toContain('npm is still installing it');
  expect(running()).toEqual(before);

  rmSync(retired, { recursive: true });
  await expect.poll(versions).toEqual(['1.1.0', '1.1.0', '1.1.0']);
  expect(running().map(({ build }) => build)).toEqual(Array(3).fill(installedBuild(installed)));
  expect(await ended).toEqual([75, null]);
  writeFileSync(join(cwd, 'go'), '');
  expect((await client.turns.wait(turn)).results).toMatchObject([{ content: 'real\n' }]);
  expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
});

it('follows a newer release in another folder, with its own variables, and never an older one', async () => {
  await holdfast(release('elsewhere', '1.10.0'), ['sessions']);
  await expect.poll(versions).toEqual(['1.10.0', '1.10.0', '1.10.0']);
  expect(liveRecords(service.home, 'worker')[0]!.variables).toHaveProperty('JAVA_HOME');
  const before = running();
  await holdfast(installed, ['sessions']);
  expect(running()).toEqual(before);
});

it('stays on the old build if the new one does not load', async () => {
  const before = running();
  const dist = join(packages, 'elsewhere/dist');
  writeFileSync(
    join(dist, 'service/temporal.bundle.js'),
    '({ require }) => require("a-package-that-is-missing")',
  );
  seal(dist);
  await expect.poll(log).toContain('a-package-that-is-missing');
  expect(running()).toEqual(before);
});

it('counts a build as whole only with its own files and its packages', () => {
  expect(findBuildGap(installed)).toBeUndefined();
  rmSync(join(installed, 'node_modules'));
  mkdirSync(join(installed, 'node_modules'));
  expect(findBuildGap(installed)).toMatch(/the package .* is missing/);
  writeFileSync(join(installed, 'dist/service/api.js'), 'half');
  expect(findBuildGap(installed)).toBe('dist/service/api.js is not of this build');
});
