import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Runs `npm ci` unless the installed packages are those of the lock file.
 * @param {string} root
 * @returns {void}
 */
export function installPackages(root) {
  const mismatch = findMismatch(root);
  if (!mismatch) return;
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new Error(
      `${mismatch}, and node_modules is a link to packages that another checkout uses. Install there, or remove the link.`,
    );
  }
  console.error(`Installing packages (${mismatch})`);
  // Under `npm install --global` or `npm pack --dry-run`, those flags would be inherited.
  const flags = ['--include=dev', '--no-audit', '--no-fund', '--global=false', '--dry-run=false'];
  const { status, error } = spawnSync('npm', ['ci', ...flags], {
    cwd: root,
    env: { ...process.env, HOLDFAST_SETUP_INSTALLS: '1' },
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) throw new Error(`npm ci failed${error ? `: ${error.message}` : ''}`);
}

/**
 * @param {string} root
 * @returns {boolean}
 */
export function hasBuildTools(root) {
  return existsSync(join(root, 'node_modules', '.bin', 'tsc'));
}

/**
 * Compares content, not times: a checkout or a rebase touches the lock file without changing it.
 * @param {string} root
 * @returns {string | undefined}
 */
function findMismatch(root) {
  // npm writes this last, so an install that was interrupted has none.
  if (!existsSync(join(root, 'node_modules', '.package-lock.json')))
    return 'node_modules is missing or incomplete';
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  for (const [path, { version, optional, link }] of Object.entries(packages)) {
    if (path === '' || link) continue;
    const manifest = join(root, path, 'package.json');
    if (!existsSync(manifest)) {
      if (!optional) return `${path} is missing`;
    } else if (installedVersion(manifest) !== version) return `${path} is not version ${version}`;
  }
  return undefined;
}

/**
 * @param {string} manifest
 * @returns {string}
 */
function installedVersion(manifest) {
  // The lock file holds the version as npm cleans it: no leading "v", no build metadata.
  return JSON.parse(readFileSync(manifest, 'utf8').trim()).version.replace(/^v|\+.*$/g, '');
}
