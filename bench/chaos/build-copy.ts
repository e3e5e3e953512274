// A run uses a copy of the build. So it can be broken on purpose, with no switch in the product.
import { cpSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile } from '../../src/engine/installation.js';

const BROKEN_CLAIMS = [
  {
    // Every attempt takes itself for the first.
    file: 'src/store/journal.js',
    find: "return { state: 'recorded', outcome };",
    put: '$& await removeEntry(tx, job.key);',
  },
  {
    file: 'src/processes/command.js',
    find: /if \(readState\(spec\.spool\)\.claimed\)\s+return;/,
    put: '',
  },
  { file: 'src/processes/supervisor.sh', find: '[[ $winner == "$claim" ]] || exit 0', put: '' },
];

/** Returns the copy's `dist`. */
export function copyBuild(folder: string): string {
  const dist = join(folder, 'dist');
  cpSync(builtFile('.'), dist, { recursive: true, filter: (path) => !/\.(map|d\.ts)$/.test(path) });
  cpSync(builtFile('../package.json'), join(folder, 'package.json'));
  symlinkSync(realpathSync(builtFile('../node_modules')), join(folder, 'node_modules'));
  return dist;
}

export function breakClaims(dist: string): void {
  for (const { file, find, put } of BROKEN_CLAIMS) {
    const sound = readFileSync(join(dist, file), 'utf8');
    const broken = sound.replace(find, put);
    if (broken === sound) throw new Error(`The patch no longer fits ${file}: it has no ${String(find)}`);
    writeFileSync(join(dist, file), broken);
  }
}
