// A run uses a copy of the build. So it can be broken on purpose, with no switch in the product.
import { cpSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile } from '../../src/config/installation.js';

interface Patch {
  folder: string;
  find: string | RegExp;
  put: string;
}

/** The bundle may break a line between any two tokens. */
const tokens = (pattern: string): RegExp => new RegExp(pattern.replaceAll(' ', String.raw`\s*`));

export const BREAKAGES = {
  claims: [
    // In the journal, no attempt waits for another, and each takes itself for the first.
    { folder: 'service', find: tokens(String.raw`return \{ state : "held" \}`), put: ';' },
    { folder: 'service', find: tokens(String.raw`state : "won" , earlier`), put: 'state: "won"' },
    // A worker starts a supervisor for a command that has one, and that supervisor runs it.
    {
      folder: 'service',
      find: tokens(String.raw`if \( readState\d* \( spec \. spool \) \. claimed \) return ;`),
      put: '',
    },
    { folder: 'src/processes', find: String.raw`return if index(read_state(), "\n$claim\n") != 0;`, put: '' },
    { folder: 'src/processes', find: " && !noted('end')", put: '' },
    { folder: 'src/processes', find: '[[ $winner == "$claim" ]] || exit 0', put: '' },
    { folder: 'src/processes', find: ' && ! noted end || exit', put: '' },
  ],
  events: [
    // A stream passes over one event in a hundred, and sends another twice.
    {
      folder: 'service',
      find: tokens(String.raw`(allowed\d*) \. map \( (frame\d*) \)`),
      put: '$1.flatMap((one) => [[], [one, one]][one.id % 100] ?? [one]).map($2)',
    },
  ],
  publishing: [
    // A part's branch is pushed at its base first.
    {
      folder: 'service',
      find: tokens(String.raw`await (pushBranch\d*) \( (remote\d*) , (branch\d*) , (draft\d*) \. push \)`),
      put: 'await $1($2, $3, { ...$4.push, head: $4.push.base }).then(() => $1($2, $3, { ...$4.push, lease: $4.push.base }))',
    },
    // The --with command runs twice.
    {
      folder: 'service',
      find: tokens(String.raw`PR_DRAFT :[^]*?"-c" , (command\d*)`),
      put: '$& + "; " + $1',
    },
  ],
} satisfies Record<string, Patch[]>;

export type Breakage = keyof typeof BREAKAGES;

/** Returns the copy's `dist`. */
export function copyBuild(folder: string): string {
  const dist = join(folder, 'dist');
  cpSync(builtFile('.'), dist, { recursive: true, filter: (path) => !/\.(map|d\.ts|draft)$/.test(path) });
  cpSync(builtFile('../package.json'), join(folder, 'package.json'));
  symlinkSync(realpathSync(builtFile('../node_modules')), join(folder, 'node_modules'));
  return dist;
}

export function breakBuild(dist: string, what: Breakage): void {
  for (const { folder, find, put } of BREAKAGES[what]) {
    const patch = (path: string): string => readFileSync(path, 'utf8').replace(find, put);
    const path = readdirSync(join(dist, folder))
      .filter((name) => /\.(js|sh|pl)$/.test(name))
      .map((name) => join(dist, folder, name))
      .find((candidate) => patch(candidate) !== readFileSync(candidate, 'utf8'));
    if (!path) throw new Error(`The patch no longer fits: nothing in ${folder} has ${String(find)}`);
    writeFileSync(path, patch(path));
  }
}
