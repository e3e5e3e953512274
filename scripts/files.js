import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';

/**
 * The files under `folder`, relative to `root`.
 * @param {string} root
 * @param {string} folder
 * @returns {string[]}
 */
export function listFiles(root, folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)))
    .sort();
}

/**
 * @param {string} root
 * @param {string[]} names
 * @returns {string}
 */
export function fingerprint(root, names) {
  const hash = createHash('sha256');
  for (const name of names.filter((it) => existsSync(join(root, it)))) {
    const content = readFileSync(join(root, name));
    hash.update(`${name}\0${statSync(join(root, name)).mode}\0${content.length}\0`).update(content);
  }
  return hash.digest('hex');
}

/**
 * Replaces a file in one step, so that a service or a test that is using the build never reads half of it.
 * @param {string} path
 * @param {string | Buffer} content
 * @param {number} [mode]
 * @returns {void}
 */
export function replaceFile(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.draft`, content, { mode });
  renameSync(`${path}.draft`, path);
}
