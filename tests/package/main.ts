// `npm run check:package`: installs the package as users do, and uses it. It needs the npm registry and micromamba.
import assert from 'node:assert/strict';
import { chmodSync, copyFileSync, linkSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { listFiles } from '../../scripts/files.js';
import { launchChromium } from '../support/chromium.js';
import { missing } from '../support/programs.js';
import { TEMPORAL_BIN } from '../support/service.js';
import { commitWorkingTree, install, installNode, pack } from './install.js';
import { compileConsumer, usePackage, type Setting } from './use.js';

const NOBODY = 65534;
const majors = missing('micromamba') ? [] : [22, 24];

const began = Date.now();
const report = (text: string) => console.log(`ok  ${text} (at ${Math.round((Date.now() - began) / 1000)} s)`);

const root = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-package-')));
chmodSync(root, 0o755);
const browser = await launchChromium();
try {
  const { tarball, size, paths } = await pack(root);
  report(`the tarball holds ${paths.length} files in ${(size / 1024 / 1024).toFixed(2)} MiB`);

  const installs = [
    install(tarball, join(root, 'packed')),
    commitWorkingTree(join(root, 'repository')).then((url) => install(url, join(root, 'cloned'))),
  ];
  const nodes: string[] = [];
  const fetching = async () => {
    for (const major of majors) nodes.push(await installNode(major, join(root, `node-${major}`)));
  };
  // None may still be writing when the folder is removed.
  for (const outcome of await Promise.allSettled([...installs, fetching()]))
    if (outcome.status === 'rejected') throw outcome.reason;
  const [packed, cloned] = (await Promise.all(installs)) as [string, string];
  const shipped = listFiles(join(cloned, 'node_modules/holdfast'), '.');
  // A bundle's hash depends on where its packages lie.
  const own = (names: string[]) =>
    names
      .flatMap((name) => (name.startsWith('node_modules/') ? [] : name.replace(/-[A-Z\d]{8}\./, '.')))
      .sort();
  assert.deepEqual(own(shipped), own(paths));
  report('an install from git holds the same files');

  await compileConsumer(packed);
  await compileConsumer(cloned);
  report('the types resolve for a strict consumer');

  const temporal = shareServer();
  const use = async (what: string, setting: Omit<Setting, 'temporal'>, major = '') => {
    const version = await usePackage({ ...setting, temporal }, browser);
    assert(version.startsWith(`v${major}`), `it ran on ${version}`);
    report(`exec, a job, the console and the library work ${what}, on Node ${version}`);
  };
  await use('from git', { folder: cloned, node: dirname(process.execPath) });
  await execa('chmod', ['-R', 'a+rX,a-w', packed]);
  await use('from the tarball', { folder: packed, node: dirname(process.execPath) });
  // Root's own Node may be in root's home, so only these are run as another user.
  const uid = process.getuid?.() === 0 ? NOBODY : undefined;
  for (const [index, node] of nodes.entries())
    await use('without root, from a read-only folder', { folder: packed, node, uid }, `${majors[index]}.`);
} finally {
  await browser.close();
  await execa('chmod', ['-R', 'u+w', root]);
  rmSync(root, { recursive: true, force: true });
}

/** Puts the server where another user can reach it. */
function shareServer() {
  const path = join(root, 'temporal');
  try {
    linkSync(realpathSync(TEMPORAL_BIN), path);
  } catch {
    copyFileSync(TEMPORAL_BIN, path);
  }
  return path;
}
