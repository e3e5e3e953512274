import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/**
 * The licences of the packages in a bundle, which must go wherever their code goes.
 * @param {string} root
 * @param {string[]} inputs The bundle's source files, relative to `root`.
 * @returns {string}
 */
export function licencesOf(root, inputs) {
  const folders = new Set(
    inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  return [...folders]
    .map((folder) => licenceOf(resolve(root, folder)))
    .sort()
    .join(`\n${'-'.repeat(80)}\n\n`);
}

/**
 * @param {string} own The package's folder.
 * @returns {string}
 */
function licenceOf(own) {
  const { name, version } = JSON.parse(readFileSync(join(own, 'package.json'), 'utf8'));
  // Of the packages that are made from the repository of Temporal's SDK, this one alone lacks its copy.
  const folder = name === '@temporalio/core-bridge' ? join(own, '..', 'worker') : own;
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} is bundled, but has no licence file to ship with it`);
  return `${name} ${version}\n\n${readFileSync(join(folder, file), 'utf8').trim()}\n`;
}
