// Looks at a repository without writing to it. Nobody approved these steps, so they run none of its programs.
import { execa } from 'execa';
import { findProgram } from '../../../processes/programs.js';

const TIMEOUT_MS = 10_000;
const STATUS = [
  'status',
  '--porcelain',
  '-z',
  '-uall',
  '--no-renames',
  '--ignore-submodules',
  '--ignored=matching',
];

export interface Repository {
  root: string;
  /** The commit that is checked out or, before the first one, the empty tree. */
  head(): Promise<string>;
  /** From the root: what differs from the head, untracked files too, and what is ignored. A folder ends in a slash. */
  status(): Promise<{ dirty: string[]; ignored: string[] }>;
  pathsBetween(from: string, to: string): Promise<string[]>;
  /** Undefined if the commit has no such file. */
  sizeAt(commit: string, path: string): Promise<number | undefined>;
  /** With the line ends that a checkout would have. */
  contentAt(commit: string, path: string): Promise<Buffer>;
}

/** Undefined outside a repository, or without git. */
export async function openRepository(
  cwd: string,
  env: Record<string, string>,
): Promise<Repository | undefined> {
  const program = findProgram('git');
  if (!program) return undefined;
  const overrides = new Map([['core.fsmonitor', 'false']]);
  async function run(folder: string, args: string[]): Promise<Buffer> {
    const config = [...overrides].flatMap(([key, value], at) => [
      [`GIT_CONFIG_KEY_${at}`, key],
      [`GIT_CONFIG_VALUE_${at}`, value],
    ]);
    const { stdout } = await execa(program!, args, {
      cwd: folder,
      env: {
        ...(Object.fromEntries(config) as Record<string, string>),
        HOME: env.HOME,
        XDG_CONFIG_HOME: env.XDG_CONFIG_HOME,
        GIT_CONFIG_COUNT: String(overrides.size),
        GIT_OPTIONAL_LOCKS: '0',
        GIT_ALLOW_PROTOCOL: 'none',
      },
      extendEnv: false,
      stdin: 'ignore',
      encoding: 'buffer',
      stripFinalNewline: false,
      timeout: TIMEOUT_MS,
    });
    return Buffer.from(stdout);
  }
  const line = async (folder: string, args: string[]): Promise<string> =>
    (await run(folder, args)).toString().replace(/\n$/, '');

  const root = await line(cwd, ['rev-parse', '--show-toplevel']).catch(() => '');
  if (!root) return undefined;
  const list = async (args: string[]): Promise<string[]> =>
    (await line(root, args)).split('\0').filter(Boolean);
  for (const key of await list(['config', '--list', '--name-only', '-z'])) {
    if (/^filter\..*\.(clean|smudge|process)$/s.test(key)) overrides.set(key, '');
    if (/^filter\..*\.required$/s.test(key)) overrides.set(key, 'false');
  }
  return {
    root,
    head: () =>
      line(root, ['rev-parse', '--verify', '--quiet', 'HEAD']).catch(() =>
        line(root, ['hash-object', '-t', 'tree', '/dev/null']),
      ),
    async status() {
      const entries = await list(STATUS);
      const paths = (ignored: boolean): string[] =>
        entries.filter((entry) => entry.startsWith('!!') === ignored).map((entry) => entry.slice(3));
      return { dirty: paths(false), ignored: paths(true) };
    },
    pathsBetween: (from, to) =>
      list(['diff-tree', '-r', '-z', '--name-only', '--ignore-submodules', from, to]),
    sizeAt: (commit, path) =>
      line(root, ['cat-file', '-s', `${commit}:${path}`]).then(Number, () => undefined),
    contentAt: (commit, path) => run(root, ['cat-file', '--filters', `${commit}:${path}`]),
  };
}
