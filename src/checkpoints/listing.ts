// All that checkpoints ask of git: which files count. These commands write nothing, and run no hook or filter.
import { parentsOf } from '../git/files.js';
import { joinNames, splitNames } from '../git/names.js';
import { placeAt, run, withEnv, type Place } from '../git/run.js';

const LIMITS = { timeoutMs: 30_000, maxBytes: 100_000_000 };

const LIST = `git rev-parse --quiet --verify HEAD || :
printf '\\0//\\0'
git ls-files -z --cached --others --exclude-standard
printf '//\\0'
git ls-files -z --others --ignored --exclude-standard --directory`;

export interface Listing {
  /** Empty before the first commit. */
  head: string;
  /** Tracked and untracked. Some may be missing, and a submodule or another repository is one name. */
  names: string[];
  /** A folder that is ignored as a whole is one name, which ends with a slash. */
  ignored: string[];
}

export async function listFiles(root: string): Promise<Listing> {
  const output = await run(placeIn(root), LIST, [], LIMITS);
  if (output.length > LIMITS.maxBytes) throw new Error('git lists too many files');
  const all = splitNames(output);
  const [first, second] = [all.indexOf('//'), all.lastIndexOf('//')];
  const ignored = all.slice(second + 1);
  // Git also names a folder that merely holds nothing but ignored files, and then names those too.
  const parents = new Set(ignored.flatMap(parentsOf));
  return {
    head: all.slice(0, first).join('').trim(),
    names: all.slice(first + 1, second),
    ignored: ignored.filter((name) => !parents.has(name)),
  };
}

/** The files need not exist. One in a submodule, of which git will not speak, counts as not ignored. */
export async function findIgnored(root: string, names: string[]): Promise<string[]> {
  // Without the dot, a colon at the start of a name would have a meaning.
  const input = joinNames(names.map((name) => `./${name}`));
  const output = await run(placeIn(root), 'git check-ignore -z --stdin || :', [], { ...LIMITS, input });
  return splitNames(output).map((name) => name.slice('./'.length));
}

/** A command can edit `.git/config`, which could otherwise name another working tree. */
function placeIn(root: string): Place {
  return withEnv(placeAt(root), {
    GIT_DIR: `${root}/.git`,
    GIT_WORK_TREE: root,
    GIT_ALLOW_PROTOCOL: 'none',
  });
}
