// What this host can do to guard a command. Nothing is assumed: each way is tried on files of its own.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Environment } from '../../config/home.js';
import { MachineryError } from '../../errors/machinery-error.js';
import { bashPath, systemPath } from '../programs.js';
import type { GuardKind } from './access.js';
import { bubblewrapCommand } from './bubblewrap.js';
import type { AccessList, Where } from './plan.js';
import { findGuardProgram, provideGuardProgram, type GuardProgram } from './programs.js';
import { seatbeltCommand } from './seatbelt.js';
import { landlockGuard, namespaceGuard, perlCommand, reaperCommand, type PerlGuard } from './system-calls.js';

export interface Confinement {
  kind: GuardKind;
  /** The program and arguments that run the command after them. */
  wrap(list: AccessList, where: Where): string[];
  /** The same, for a supervisor to enter by itself. */
  inPerl?(list: AccessList, where: Where): PerlGuard | undefined;
}

export interface GuardSupport {
  confinement?: Confinement;
  reaper?: string[];
  /** What the host cannot do, and why, if that is anything. */
  lack?: string;
}

/** Someone who installs what was lacking need not restart the service. */
const LOOK_AGAIN_MS = 10_000;

// It must be able to write one file, and neither read the second, write the third nor look into this process.
const PROBE = `exec 2>/dev/null; : >"$1/open" && ! read -r <"$1/home/secret" && ! : >"$1/held/file" && ! read -r -d '' <"/proc/$2/environ"`;

let known: { support: Promise<GuardSupport>; until: number } | undefined;

/** For this process, which installs what is missing if it can. */
export function guardSupport(): Promise<GuardSupport> {
  if (known && Date.now() < known.until) return known.support;
  const finding = { support: findGuardSupport(process.env, { install: true }), until: Infinity };
  finding.support.then(
    ({ lack }) => lack && (finding.until = Date.now() + LOOK_AGAIN_MS),
    () => (finding.until = 0),
  );
  return (known = finding).support;
}

export async function findGuardSupport(
  env: Environment,
  { install }: { install: boolean },
): Promise<GuardSupport> {
  if (process.platform === 'darwin') {
    const confinement: Confinement = { kind: 'seatbelt', wrap: seatbeltCommand };
    const failure = await tryConfinement(confinement);
    return failure ? { lack: `Seatbelt does not work (${failure})` } : { confinement };
  }
  const problems: string[] = [];
  async function find(name: GuardProgram): Promise<string | undefined> {
    const obstacle = install ? await provideGuardProgram(name, env) : undefined;
    const program = findGuardProgram(name, env);
    if (!program) problems.push(`${name} is not on PATH${obstacle ? `, and ${obstacle}` : ''}`);
    return program;
  }
  const [bwrap, perl] = [await find('bwrap'), await find('perl')];
  const noReaper = perl && (await failureOf([...reaperCommand(perl), bashPath(), '-c', ':']));
  if (noReaper) problems.push(`a command's daemons cannot be followed (${noReaper})`);
  const reaper = perl && !noReaper ? reaperCommand(perl) : undefined;
  for (const confinement of listConfinements(bwrap, perl)) {
    const failure = await tryConfinement(confinement);
    if (!failure)
      return {
        confinement: await withProvenPerl(confinement, perl),
        reaper,
        lack: reaper ? undefined : problems.at(-1),
      };
    problems.push(`${confinement.kind} does not work (${failure})`);
  }
  return { reaper, lack: [...new Set(problems)].join('; ') };
}

/** Best first. Landlock needs no namespace, but it cannot hold a path in a folder that commands write to. */
function listConfinements(bwrap: string | undefined, perl: string | undefined): Confinement[] {
  const namespaces = process.getuid?.() === 0 ? [false, true] : [true];
  const withBubblewrap = (program: string): Confinement[] =>
    namespaces.map((userNamespace) => ({
      kind: 'bubblewrap',
      wrap: (list, where) => bubblewrapCommand({ program, userNamespace }, list, where),
      inPerl: (list, where) => namespaceGuard(userNamespace, list, where),
    }));
  const withLandlock = (program: string): Confinement[] => [
    { kind: 'landlock', wrap: (list) => perlCommand(program, landlockGuard(list)), inPerl: landlockGuard },
  ];
  return [...(bwrap ? withBubblewrap(bwrap) : []), ...(perl ? withLandlock(perl) : [])];
}

/** A kernel may be too old for namespace.pl, or allow namespaces only to bubblewrap, as AppArmor can. */
async function withProvenPerl(confinement: Confinement, perl: string | undefined): Promise<Confinement> {
  const { kind, wrap, inPerl } = confinement;
  if (kind !== 'bubblewrap') return confinement;
  const works =
    perl &&
    inPerl &&
    !(await tryConfinement({ wrap: (list, where) => perlCommand(perl, inPerl(list, where)!) }));
  return works ? confinement : { kind, wrap };
}

async function tryConfinement({ wrap }: Pick<Confinement, 'wrap'>): Promise<string | undefined> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-guard-')));
  const [home, held] = [join(folder, 'home'), join(folder, 'held')];
  try {
    for (const path of [home, held]) mkdirSync(path);
    writeFileSync(join(home, 'secret'), 'secret\n');
    writeFileSync(join(folder, 'open'), '');
    const list: AccessList = [
      [home, 'none'],
      [held, 'read'],
    ];
    const probe = [bashPath(), '--norc', '-c', PROBE, 'probe', folder, String(process.pid)];
    return await failureOf([...wrap(list, { home, cwd: '/' }), ...probe]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs a trial of a confining program, and returns why it failed, if it did. */
export async function failureOf([program, ...args]: string[]): Promise<string | undefined> {
  const options = {
    cwd: '/',
    env: { PATH: systemPath() },
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  } as const;
  const { failed, code = '', exitCode, stderr, shortMessage = '' } = await execa(program!, args, options);
  if (!failed) return undefined;
  // A busy machine is no evidence that the host has no guard.
  if (/^(EAGAIN|EMFILE|ENFILE|ENOMEM)$/.test(code)) throw new MachineryError(shortMessage);
  const said = stderr.split('\n')[0]?.replace(/^The command did not start: |\.$/g, '');
  return said || (exitCode === 1 ? 'it did not hold in a trial' : code || `exit code ${exitCode}`);
}
