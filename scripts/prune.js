import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROGRAMS } from './build-service.js';
import { listFiles } from './files.js';

/**
 * No export of the package leads into these, and Holdfast's own programs run them from the bundle. The supervisor does
 * not: it stays for as long as the service does, and is smaller without.
 */
const ONLY_BUNDLED = /^src\/(cli(?!\/service\/)|server|tool-process)\/.*\.js(\.map)?$/;

/**
 * Removes the compiled files that nothing can load, and the declarations that no export refers to.
 * @param {string} root
 * @param {string} compiled
 * @returns {void}
 */
export function prune(root, compiled) {
  const files = listFiles(compiled, '.');
  const declarations = declarationsInUse(root, compiled, new Set(files));
  for (const name of files) {
    const isUnused = name.endsWith('.d.ts')
      ? !declarations.has(name)
      : ONLY_BUNDLED.test(name) && !(name in PROGRAMS);
    if (isUnused) rmSync(join(compiled, name));
  }
}

/**
 * @param {string} root
 * @param {string} compiled
 * @param {Set<string>} files
 * @returns {Set<string>}
 */
function declarationsInUse(root, compiled, files) {
  const manifest = readFileSync(join(root, 'package.json'), 'utf8');
  const used = new Set([...manifest.matchAll(/"\.\/dist\/(.*\.d\.ts)"/g)].map(([, name]) => name));
  for (const name of used) {
    if (!files.has(name)) continue;
    for (const [, path] of readFileSync(join(compiled, name), 'utf8').matchAll(
      /['"](\.\.?\/[^'"]*)\.js['"]/g,
    ))
      used.add(join(dirname(name), `${path}.d.ts`));
  }
  return used;
}
