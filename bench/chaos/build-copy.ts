// A run uses a copy of the build. So it can be broken on purpose, with no switch in the product.
import { cpSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile } from '../../src/config/installation.js';

/** The bundle may break a line between any two tokens. */
const tokens = (pattern: string): RegExp => new RegExp(pattern.replaceAll(' ', String.raw`\s*`));

const BROKEN_CLAIMS = [
  // In the journal, every attempt takes itself for the first.
  {
    folder: 'service',
    find: tokens(String.raw`await (job\d*) \. recorded \( tx \. db \) ; if [^;]* outcome \} ;`),
    put: '$& await removeEntry(tx, $1.key);',
  },
  // A worker starts a supervisor for a command that has one, and that supervisor runs it.
  {
    folder: 'service',
    find: tokens(String.raw`if \( readState\d* \( spec \. spool \) \. claimed \) return ;`),
    put: '',
  },
  { folder: 'src/processes', find: '[[ $winner == "$claim" ]] || exit 0', put: '' },
  { folder: 'src/processes', find: ' && ! noted end || exit', put: '' },
];

/** Returns the copy's `dist`. */
export function copyBuild(folder: string): string {
  const dist = join(folder, 'dist');
  cpSync(builtFile('.'), dist, { recursive: true, filter: (path) => !/\.(map|d\.ts|draft)$/.test(path) });
  cpSync(builtFile('../package.json'), join(folder, 'package.json'));
  symlinkSync(realpathSync(builtFile('../node_modules')), join(folder, 'node_modules'));
  return dist;
}

export function breakClaims(dist: string): void {
  for (const { folder, find, put } of BROKEN_CLAIMS) {
    const patch = (path: string): string => readFileSync(path, 'utf8').replace(find, put);
    const path = readdirSync(join(dist, folder))
      .filter((name) => /\.(js|sh)$/.test(name))
      .map((name) => join(dist, folder, name))
      .find((candidate) => patch(candidate) !== readFileSync(candidate, 'utf8'));
    if (!path) throw new Error(`The patch no longer fits: nothing in ${folder} has ${String(find)}`);
    writeFileSync(path, patch(path));
  }
}
